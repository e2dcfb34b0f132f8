#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/file.hpp"
#include "plugins/stores/files/log_format.hpp"

namespace rein {

/// The name of the folder for a working folder's sessions.
std::string project_name(const std::string& cwd);

/// The files of one session in one format. Its folder has the session's id for a name, and holds
/// both formats while the session moves between them. Every call blocks.
struct SessionFiles {
  using Path = std::filesystem::path;

  Path folder;
  const LogFormat* format;

  std::string id() const { return folder.filename(); }
  Path log() const { return folder / format->file_name; }
  /// A log that is not whole yet.
  Path draft() const { return log().concat(".new"); }
  Path checkpoint() const { return log().concat(".checkpoint"); }
  /// A new name for bytes that were taken out of the log.
  Path keepsake(std::string_view why) const;
  bool has_log() const;

  /// Makes this process the one writer for as long as the result lives.
  Result<File> lock() const;
  /// With the lock held. Keepsakes go with the folder's last log.
  Result<> remove() const;

  void write_checkpoint(const SessionHeader& header, LogPosition end,
                        const SessionState& state) const;
  /// Nothing if there is none, or if it is damaged, another session's or another release's.
  std::optional<std::pair<LogPosition, SessionState>> read_checkpoint(
      const SessionHeader& header) const;
};

}  // namespace rein
