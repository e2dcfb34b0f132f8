// How one log is laid out in a file. Every call blocks, and an error's message is a clause.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "session/store.hpp"

namespace rein {

class LogSink {
 public:
  virtual ~LogSink() = default;
  /// Adds all of the events or none, and returns the place after them.
  virtual Result<LogPosition> append(std::span<const Event> events) = 0;
  /// Leaves all that was appended in the one file, so that it can be renamed.
  virtual Result<> gather() = 0;
};

class LogSource {
 public:
  virtual ~LogSource() = default;
  virtual Result<Json> header_row() = 0;
  /// Adds the next few events, and returns their size in bytes: 0 at the end. Those that it added
  /// before an error are sound.
  virtual Result<std::size_t> read(std::vector<Event>& events) = 0;
  // As for `LogReader`, which supplies the position's `seq`.
  virtual LogPosition position() const { return {}; }
  virtual bool skip_to(const LogPosition& /*position*/) { return false; }
  virtual std::int64_t torn_bytes() const { return 0; }
};

struct LogFormat {
  using Path = std::filesystem::path;

  /// As in the name of its plugin.
  std::string_view name;
  std::string_view file_name;
  /// Whether recent events may be in a second file, whose name ends in "-wal".
  bool has_journal;
  /// A draft: nothing of it is synced.
  Result<std::unique_ptr<LogSink>> (*create)(const Path& path, const SessionHeader& header);
  /// Goes on at `end`, and syncs each append. What follows `end` is moved to the file `aside`.
  Result<std::unique_ptr<LogSink>> (*reopen)(const Path& path, LogPosition end, const Path& aside);
  Result<std::unique_ptr<LogSource>> (*open)(const Path& path);
};

/// One zstd frame with the header line, then one frame of whole lines for each batch.
const LogFormat& jsonl_format();
/// A database in WAL mode, with a row for each event or packed run.
const LogFormat& sqlite_format();

inline std::unexpected<Error> storage_error(int number) {
  return fail(kStorageFailed, "{}", errno_text(number));
}

}  // namespace rein
