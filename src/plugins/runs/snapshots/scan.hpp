#pragma once

#include <string>
#include <vector>

#include "async/stop.hpp"
#include "plugins/runs/snapshots/entry.hpp"

namespace rein {

struct ScanOptions {
  /// Real and absolute, as is `passed_over`: rein's home, in case it is inside.
  std::string folder;
  std::string passed_over;
  std::int64_t max_entries = 0;
  std::int64_t max_bytes = 0;
  /// A larger file does not count towards `max_bytes`, since it will not be saved.
  std::int64_t max_file_bytes = 0;
  /// Within a turn, a new rule in an ignore file hides nothing that was being watched.
  bool keeps_watched = false;
  /// When the last scan began, or 0.
  std::int64_t since_ns = 0;
  Stop stop;
};

struct Scanned {
  /// A file or link whose stamp has changed. Its entry still has the old version.
  struct Suspect {
    Entry* entry;
    std::string path;
    /// It was there before, unseen, so finding it is no change.
    bool is_adopted;
  };

  std::vector<Suspect> suspects;
  /// Deletions, and changes of folders and of what is ignored.
  std::vector<Change> changes;
  /// The inodes of the saved files that are gone, or are suspects.
  std::vector<std::uint64_t> departed;
  /// Whether any entry was touched.
  bool is_dirty = false;
};

inline constexpr std::string_view kTooLarge = "TOO_LARGE";

/// Brings the entries in line with the disk, as far as that can be done without reading a file. It
/// blocks. After a failure, whose message is a clause, the entries are of no use.
Result<Scanned> scan(Entry& root, const ScanOptions& options);

}  // namespace rein
