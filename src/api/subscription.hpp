#pragma once

#include <memory>
#include <vector>

#include "async/condition.hpp"
#include "seams/agents.hpp"

namespace rein {

/// Raised from the scope of the agent that the new one works for.
inline constexpr Emit<Agent> kChildCreated{"api/child-created"};

/// A cursor into a session's events. A reader that keeps up gets them from memory. One that falls
/// behind gets them from the store, so it never holds up the agent or makes memory grow.
class Subscription {
 public:
  static constexpr Seq kNow = std::numeric_limits<Seq>::max();

  /// Starts at event `from`, or with the next if that is sooner. It must not be used once `store`
  /// has gone.
  static std::shared_ptr<Subscription> open(std::shared_ptr<Agent> agent, SessionStore& store,
                                            Seq from);

  Subscription(std::shared_ptr<Agent> agent, SessionStore& store, Seq from)
      : agent_(std::move(agent)), store_(store), cursor_(std::min(from, end())) {}

  /// The next events, waiting for some. Empty when the session is closed and all have been read.
  Task<Result<std::vector<Event>>> next();

  struct Page {
    std::vector<Event> events;
    /// The agent is idle, and these are its last events so far.
    bool is_at_rest = false;
    bool is_last = false;
  };
  /// The same, but it also returns, perhaps with no events, when the agent comes to rest. On `stop`
  /// the page is the last.
  Task<Result<Page>> next_page(Stop stop);

  const std::string& session_id() const { return agent_->session().id(); }
  /// The seq of the next event to read, and of the next to be logged.
  Seq cursor() const { return cursor_; }
  Seq end() const { return agent_->session().next_seq(); }
  bool is_behind() const { return cursor_ < end(); }
  /// Whether the agent has come to rest, and no page has said so yet.
  bool has_come_to_rest() const { return !was_at_rest_ && is_at_rest(); }
  bool is_closed() const { return closed_; }

  /// Is given a subscription to each subagent that starts.
  std::function<void(std::shared_ptr<Subscription>)> on_child;
  /// Is given what a running tool writes, as it comes. That is not an event, and may be missed.
  std::function<void(std::string_view)> on_output;

 private:
  bool is_at_rest() const;
  void hear(const Event& event);
  Task<Result<std::vector<Event>>> read_stored();

  std::shared_ptr<Agent> agent_;
  SessionStore& store_;
  Seq cursor_;
  /// The newest events, without a gap.
  std::vector<Event> recent_;
  std::unique_ptr<LogReader> reader_;
  bool closed_ = false;
  bool was_at_rest_ = true;
  Condition changed_;
};

}  // namespace rein
