// What one path held at some time. Every function here blocks, and none follows a link.
#pragma once

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"

namespace rein {

using Digest = std::array<char, 20>;

/// It is stored as these 24 bytes. docs/format.md describes them.
struct Version {
  enum class Kind : std::uint8_t { absent, file, link, folder, special };
  /// Why a path cannot be taken to this version, or from it.
  enum class Gap : std::uint8_t {
    none,
    too_large,
    unreadable,
    ignored,
    no_room,
    after_crash,
    during_job,
    /// What took its place came from where nothing is watched, and may be the only copy.
    moved_in,
  };

  Kind kind = Kind::absent;
  Gap gap = Gap::none;
  /// The nine bits of permission, for a file or a folder.
  std::uint16_t mode = 0;
  /// Of a file's bytes or a link's target. Of its inode, size and time if those were not read.
  Digest content{};

  bool has_content() const { return kind == Kind::file || kind == Kind::link; }
  /// Whether a path is the same, whether or not that is saved.
  bool is_like(const Version& other) const {
    return kind == other.kind && mode == other.mode && content == other.content;
  }
  bool operator==(const Version&) const = default;
};
static_assert(sizeof(Version) == 24);

/// A clause.
std::string_view gap_text(Version::Gap gap);

struct Change {
  /// Absolute.
  std::string path;
  Version before;
  Version after;
  /// Somebody else changed it between two changes of the agent's, and `before` is their version.
  bool was_shared = false;
};
/// What a series of changes comes to, by path. Those that cancel out are gone.
std::vector<Change> net_changes(std::vector<Change> changes);

/// Changes whenever the path's content can have. It is 0, which equals no stamp, for a path that
/// changed so lately that it could change again within the same tick of the clock.
using Stamp = std::uint64_t;
Stamp stamp_of(const struct stat& status, std::int64_t now_ns);
inline bool is_unchanged(Stamp then, Stamp now) { return then != 0 && then == now; }
std::int64_t real_time_ns();
inline std::int64_t nanoseconds(const timespec& time) {
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

/// A version with no content yet.
Version shape_of(const struct stat& status);
/// For content that is not read. It differs once the file has changed.
Version unread_version(const struct stat& status, Version::Gap gap);
Digest digest_of(std::string_view bytes);

/// Opens a folder by an absolute path that has no link in it.
SystemResult<File> open_folder(const std::string& path, int flags);

struct Look {
  Version version;
  Stamp stamp = 0;
  /// A file's bytes or a link's target.
  std::string bytes;
  std::uint64_t inode = 0;
};
/// Whether the path is the one name of a file that was made before that time. False if the file
/// system does not say.
bool is_only_name_of_older(const std::string& path, std::int64_t time_ns);

/// A path that is reached through a link is absent.
Look look_at(const std::string& path, std::int64_t max_bytes);

}  // namespace rein
