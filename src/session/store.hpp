// The seam for where logs are kept.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "async/task.hpp"
#include "session/event.hpp"

namespace rein {

inline constexpr int kFormatVersion = 1;
inline constexpr std::string_view kStorageFailed = "STORAGE";

/// What precedes a session's events.
struct SessionHeader {
  int version = kFormatVersion;
  std::string id;
  std::int64_t created_at = 0;
  std::string cwd;

  static void describe(Fields<SessionHeader>& fields) {
    fields.required("version", &SessionHeader::version);
    fields.required("id", &SessionHeader::id);
    fields.required("createdAt", &SessionHeader::created_at);
    fields.required("cwd", &SessionHeader::cwd);
  }
};

/// A store's end of one session's writing. Calls never overlap, and none follows a failure.
class LogWriter {
 public:
  virtual ~LogWriter() = default;

  /// Returns once the events would survive a crash. A failure keeps all earlier batches whole.
  virtual Task<Result<>> write(std::vector<Event> batch) = 0;
};

class LogReader {
 public:
  virtual ~LogReader() = default;

  virtual const SessionHeader& header() const = 0;
  /// The next events. Empty when all that is written has been read; a later call may find more.
  virtual Task<Result<std::vector<Event>>> next_page() = 0;
};

class SessionStore {
 public:
  static constexpr std::string_view kService = "store";
  virtual ~SessionStore() = default;

  /// Nothing is stored until the first write.
  virtual std::unique_ptr<LogWriter> create(SessionHeader header) = 0;
  virtual Task<Result<std::unique_ptr<LogReader>>> open(std::string id) = 0;
};

}  // namespace rein
