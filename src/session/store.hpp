// The seam for where logs are kept.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "async/task.hpp"
#include "session/state.hpp"

namespace rein {

inline constexpr std::string_view kStorageFailed = "STORAGE";
inline constexpr std::string_view kSessionNotFound = "SESSION_NOT_FOUND";
inline constexpr std::string_view kSessionInUse = "SESSION_IN_USE";
inline constexpr std::string_view kLogDamaged = "LOG_DAMAGED";

/// About this many events take a few milliseconds to replay.
inline constexpr Seq kEventsWorthACheckpoint = 1024;

/// `cause` is a clause.
inline std::unexpected<Error> damaged_log(std::string_view id, Seq seq, std::string_view cause) {
  return fail(kLogDamaged,
              "Session {0} is damaged at event {1}: {2}. To keep all that precedes it, run: rein "
              "sessions check --repair {0}",
              id, seq, cause);
}

/// A place between two events, by which a store finds it again without reading what precedes it.
struct LogPosition {
  /// Of the next event.
  Seq seq = 0;
  // The store's own. `mark` tells whether the log still has the same events before the place.
  std::int64_t offset = 0;
  std::int64_t mark = 0;

  static void describe(Fields<LogPosition>& fields) {
    fields.required("seq", &LogPosition::seq);
    fields.required("offset", &LogPosition::offset);
    fields.required("mark", &LogPosition::mark);
  }
};

/// A store's end of one session's writing. While it lives, no other writer is let in. Calls never
/// overlap, and none follows a failure.
class LogWriter {
 public:
  virtual ~LogWriter() = default;
  /// Returns once the events would survive a crash. A failure keeps all earlier batches whole.
  virtual Task<Result<>> write(std::vector<Event> batch) = 0;
  /// Keeps the fold of all events so far, so that a reader can start here. It is only a cache, so
  /// failing to is no error.
  virtual Task<> keep_checkpoint(SessionState state) = 0;
};

class LogReader {
 public:
  virtual ~LogReader() = default;
  virtual const SessionHeader& header() const = 0;
  /// The next events. Empty when all that is written has been read; a later call may find more.
  /// Events that precede damage come first, and `kLogDamaged` from the call after.
  virtual Task<Result<std::vector<Event>>> next_page() = 0;
  /// After the last page.
  virtual LogPosition position() const = 0;
  /// After an empty page: how much follows that is not a whole batch, as a crash can leave.
  virtual std::int64_t torn_bytes() const = 0;

  // Before the first page. If either fails, reading starts at the first event.
  virtual Task<bool> skip_to(LogPosition position) = 0;
  virtual Task<std::optional<SessionState>> skip_to_checkpoint() = 0;
};

/// The right to change a stored session, which one holder has at a time, in any process.
class LogClaim {
 public:
  virtual ~LogClaim() = default;
  /// Hands the right to a writer that goes on at `end`, where a reader stopped. A torn tail is set
  /// aside. Unless `cwd` is empty, the session is now listed under that working folder.
  virtual Task<Result<std::unique_ptr<LogWriter>>> continue_at(LogPosition end,
                                                               std::string cwd) = 0;
  /// Replaces the log with its first `count` events and then `ending`. Returns where the original
  /// is kept.
  virtual Task<Result<std::string>> salvage(Seq count, std::vector<Event> ending) = 0;
  virtual Task<Result<>> remove() = 0;
};

/// What a store knows of a session without opening its log. Any write changes a time or a size.
struct StoredSession {
  std::string id;
  /// Milliseconds since 1970.
  std::int64_t updated_at = 0;
  std::int64_t bytes = 0;
};

struct SessionFilter {
  /// The working folder, or "" for any.
  std::string cwd;
  std::string id_prefix;
};

class SessionStore {
 public:
  static constexpr std::string_view kService = "store";

  virtual ~SessionStore() = default;
  /// Tells this store from any other, for people and for caches.
  virtual std::string name() const = 0;
  /// The session appears with the first write that brings it to `whole_at` events, so that a copy
  /// is never seen in part.
  virtual std::unique_ptr<LogWriter> create(SessionHeader header, Seq whole_at) = 0;
  virtual Task<Result<std::unique_ptr<LogReader>>> open(std::string id) = 0;
  /// Fails with `kSessionInUse`, and names the holder, if there is one.
  virtual Task<Result<std::unique_ptr<LogClaim>>> claim(std::string id) = 0;
  /// Newest first.
  virtual Task<Result<std::vector<StoredSession>>> list(SessionFilter filter) = 0;
  /// Removes what crashes left of sessions that never appeared. Returns the bytes that are in use.
  virtual Task<Result<std::int64_t>> tidy() = 0;
};

}  // namespace rein
