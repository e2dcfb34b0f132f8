// What can be done with a stored session, in any store.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "async/stop.hpp"
#include "session/store.hpp"

namespace rein {

/// The id that `name` is, or is the start of.
Task<Result<std::string>> resolve_session(SessionStore& store, std::string name);
/// The id of the session that was last written in that working folder.
Task<Result<std::string>> latest_session(SessionStore& store, std::string cwd);

/// Gives `take` each page that is left, until one of them fails.
using PageSink = std::function<Task<Result<>>(std::vector<Event>)>;
Task<Result<>> for_each_page(LogReader& reader, PageSink take, Stop stop = {});

/// Adds the events that are left to `state`, which keeps all that precedes any damage.
Task<Result<>> fold_rest(LogReader& reader, SessionState& state, Stop stop = {});

/// A session as it stands at the end of its log.
struct LoadedSession {
  SessionHeader header;
  SessionState state;
  LogPosition end;
  std::int64_t torn_bytes = 0;
  /// How many events had to be read, for want of a later checkpoint.
  Seq replayed = 0;
};
/// From the checkpoint on, if there is one.
Task<Result<LoadedSession>> load_session(SessionStore& store, std::string id);

/// A reader that is at the checkpoint if that is not past event `seq`, and else at the start.
Task<Result<std::unique_ptr<LogReader>>> open_near(SessionStore& store, std::string id, Seq seq);

/// With its subagents.
Task<Result<>> remove_session(SessionStore& store, std::string id);

/// A stored session that only this process may now write.
struct ClaimedSession : LoadedSession {
  std::unique_ptr<LogClaim> claim;
};
Task<Result<ClaimedSession>> claim_session(SessionStore& store, std::string id);

/// Stores the reader's first `count` events as the session `header`: all of them, or none.
Task<Result<>> copy_session(LogReader& from, SessionStore& to, SessionHeader header, Seq count,
                            Stop stop = {});

struct Fork {
  std::string parent;
  /// How many of the parent's turns it begins with. Unset for all that the log holds.
  std::optional<int> turns;
  std::int64_t time = 0;
  /// Set if it is a subagent.
  std::string owner;
  /// In place of `turns`.
  std::optional<Seq> events;
};
/// Stores a new session that begins as another does, and returns its id. The parent may be in use.
Task<Result<std::string>> fork_session(SessionStore& store, Fork fork);

}  // namespace rein
