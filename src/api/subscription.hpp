#pragma once

#include <memory>
#include <vector>

#include "async/condition.hpp"
#include "seams/agents.hpp"

namespace rein {

/// A cursor into a session's events. A reader that keeps up gets them from memory. One that falls
/// behind gets them from the store, so it never holds up the agent or makes memory grow.
class Subscription {
 public:
  /// Starts at event `from`. It must not be used once `store` has gone.
  static std::shared_ptr<Subscription> open(std::shared_ptr<Agent> agent, SessionStore& store,
                                            Seq from);

  Subscription(std::shared_ptr<Agent> agent, SessionStore& store, Seq from)
      : agent_(std::move(agent)), store_(store), cursor_(from) {}

  /// The next events, waiting for some. Empty when the session is closed and all have been read.
  Task<Result<std::vector<Event>>> next();

  /// Is given what a running tool writes, as it comes. That is not an event, and may be missed.
  std::function<void(std::string_view)> on_output;

 private:
  void hear(const Event& event);
  Task<Result<std::vector<Event>>> read_stored();

  std::shared_ptr<Agent> agent_;
  SessionStore& store_;
  Seq cursor_;
  /// The newest events, without a gap.
  std::vector<Event> recent_;
  std::unique_ptr<LogReader> reader_;
  bool closed_ = false;
  Condition changed_;
};

}  // namespace rein
