#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "async/clock.hpp"
#include "kernel/events.hpp"
#include "kernel/scope.hpp"
#include "session/progress.hpp"
#include "session/store.hpp"
#include "session/surface.hpp"
#include "session/write_queue.hpp"

namespace rein {

class Session;

struct Logged {
  Session& session;
  const Event& event;
};

/// Each event, in order, once it is part of the session. It may not be on the disk yet.
inline constexpr Emit<const Logged> kSessionEvent{"session/event"};
/// Awaited at each sync, beside the log's own. A failure stops the action that was to follow.
inline constexpr Parallel<Session> kSessionFlush{"session/flush"};

/// An append-only log. It keeps the folds of its events and not the events, so nothing here grows
/// with the log. To follow a kind of event use `project`, and to read old ones
/// `SessionStore::open`.
class Session {
 public:
  /// Events are announced from `scope`.
  Session(SessionHeader header, Scope& scope, const Clock& clock, SessionStore& store)
      : header_(std::move(header)), scope_(scope), clock_(clock), queue_(store.create(header_)) {}

  const SessionHeader& header() const { return header_; }
  const std::string& id() const { return header_.id; }
  const Surface& surface() const { return surface_; }
  const Progress& progress() const { return progress_; }
  Seq next_seq() const { return next_seq_; }

  /// Throws, and logs nothing, if the event would make a log that cannot be loaded or a history
  /// that a provider would refuse.
  template <EventData T>
  Seq append(T data, std::optional<Placement> placement = {}) {
    return commit(Event(next_seq_, clock_.now(), std::move(data), std::move(placement)));
  }

  /// Returns once all events so far are durable. After a failed write, every sync fails.
  Task<Result<>> sync();
  Task<> room() { return queue_.room(); }
  /// The owner must await it.
  Task<Result<>> close() { return queue_.close(); }

 private:
  Seq commit(Event event);

  SessionHeader header_;
  Scope& scope_;
  const Clock& clock_;
  WriteQueue queue_;
  Surface surface_;
  Progress progress_;
  Seq next_seq_ = 0;
  std::deque<Event> unannounced_;
};

/// Calls `fold(Session&, const T&)` for each event of that type in the sessions that `scope` hears.
template <EventData T, class Fold>
void project(Scope& scope, Fold fold) {
  scope.on(kSessionEvent, [fold = std::move(fold)](const Logged& logged) mutable {
    if (const auto data = logged.event.as<T>()) fold(logged.session, *data);
  });
}

}  // namespace rein
