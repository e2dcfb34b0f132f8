#pragma once

#include <cstddef>
#include <functional>

#include "async/condition.hpp"
#include "async/task.hpp"

namespace rein {

/// Tasks that run beside their owner, who must await `drain` before destroying the group.
class TaskGroup {
 public:
  TaskGroup() = default;
  TaskGroup(TaskGroup&&) = delete;
  ~TaskGroup();

  /// Starts `task` on a later pass of the loop. An exception that leaves it ends the process, so
  /// work that may throw goes through `guarded`.
  void spawn(Task<> task);

  /// Ends when no task is left, counting those that were spawned meanwhile.
  Task<> drain();

 private:
  struct Running;
  Running run(Task<> task);

  std::size_t running_ = 0;
  Condition ended_;
};

}  // namespace rein
