#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "async/clock.hpp"
#include "kernel/events.hpp"
#include "kernel/scope.hpp"
#include "session/store.hpp"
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

/// A log, new or stored, that is ready to be written.
struct OpenLog {
  SessionHeader header;
  SessionState state;
  std::unique_ptr<LogWriter> writer;
  /// As in `LoadedSession`.
  Seq replayed = 0;
  /// To be appended before any other: the repair of a crash, and the record of the resume.
  std::vector<Event> first_events;
};

/// An append-only log. It keeps the folds of its events and not the events, so nothing here grows
/// with the log. To follow a kind of event use `project`, and to read old ones
/// `SessionStore::open`.
class Session {
 public:
  /// Events are announced from `scope`.
  Session(OpenLog log, Scope& scope, const Clock& clock);

  const SessionHeader& header() const { return header_; }
  const std::string& id() const { return header_.id; }
  const SessionState& state() const { return state_; }
  const Surface& surface() const { return state_.surface(); }
  const Progress& progress() const { return state_.progress(); }
  Seq next_seq() const { return state_.next_seq(); }

  // A *run* is what happens from the creation or the resume of a session until it is closed.
  std::int64_t start_of_run() const { return opening_.time; }
  Seq first_seq_of_run() const { return opening_.seq; }
  std::int64_t steps_of_run() const { return progress().steps() - opening_.used.steps; }
  Usage usage_of_run() const;
  const Tally& opening() const { return opening_.used; }
  /// Makes this run the rest of one that began at `start`, for its budget and its totals.
  void continue_run_from(const Tally& start);

  // As in `SessionState`, without the facts that a fork or an import began with.
  template <EventData T>
  T own_fact() const {
    return state_.fact<T>(T().state_key, header_.seed_length);
  }
  template <EventData T>
  std::vector<T> own_facts() const {
    return state_.facts<T>(header_.seed_length);
  }

  /// Throws, and logs nothing, if the event would make a log that cannot be loaded or a history
  /// that a provider would refuse.
  template <EventData T>
  Seq append(T data, std::optional<Placement> placement = {}) {
    return commit(Event(next_seq(), clock_.now(), std::move(data), std::move(placement)));
  }

  /// For a type that only a plugin outside this program knows. It is ignorable.
  Seq append_foreign(std::string_view type, JsonObject data);

  /// Returns once all events so far are durable. After a failed write, every sync fails.
  Task<Result<>> sync();
  Task<> room() { return queue_.room(); }
  /// The owner must await it.
  Task<Result<>> close() { return queue_.close(); }

 private:
  struct Opening {
    std::int64_t time;
    Seq seq;
    Tally used;
  };

  Seq commit(Event event);

  SessionHeader header_;
  Scope& scope_;
  const Clock& clock_;
  SessionState state_;
  WriteQueue queue_;
  Opening opening_;
  std::deque<Event> unannounced_;
};

/// Calls `fold(Session&, const T&)` for each event of that type in the sessions that `scope` hears.
/// A replacement is passed over: it is nothing that has newly happened.
template <EventData T, class Fold>
void project(Scope& scope, Fold fold) {
  scope.on(kSessionEvent, [fold = std::move(fold)](const Logged& logged) mutable {
    if (const auto data = logged.event.as<T>(); data && !logged.event.is_replacement())
      fold(logged.session, *data);
  });
}

}  // namespace rein
