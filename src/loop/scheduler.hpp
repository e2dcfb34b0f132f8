#pragma once

#include <cstddef>
#include <deque>
#include <span>

#include "async/condition.hpp"
#include "async/task_group.hpp"
#include "loop/inbox.hpp"
#include "loop/services.hpp"

namespace rein {

/// Runs the calls of one step. Parallel calls share a rolling pool, and an exclusive call is a
/// barrier. Whatever the order in which they end, and whatever fails or is cancelled, each call
/// gets one result, in the model's order.
class Scheduler {
 public:
  Scheduler(const LoopServices& services, const StepContext& step, Inbox& inbox)
      : services_(services), step_(step), inbox_(inbox) {}

  /// Whether a call concluded the turn. Fails if the log could not be synced.
  Task<Result<bool>> run(std::span<const ToolCallBlock* const> calls);

 private:
  struct Slot {
    ToolRun run;
    Seq logged_at = 0;
    bool done = false;
  };

  Task<> start(Slot& slot, const ToolCallBlock& block);
  Task<> execute(Slot& slot);
  /// Commits what it can, in order, until at most `running` calls run and `open` are uncommitted.
  Task<> settle(std::size_t running, std::size_t open);
  Task<> commit(Slot& slot);

  const LoopServices& services_;
  const StepContext& step_;
  Inbox& inbox_;

  /// Calls that were started and are not committed.
  std::deque<Slot> open_;
  std::size_t running_ = 0;
  bool concluded_ = false;
  Result<> health_;
  Condition ended_;
  TaskGroup bodies_;
};

}  // namespace rein
