#pragma once

#include <coroutine>
#include <functional>
#include <optional>
#include <vector>

#include "async/stop.hpp"
#include "async/task.hpp"

namespace rein {

/// A condition variable for the tasks of one loop. Waiters resume on a later pass of the loop,
/// never inside `notify` or `StopSource::request`.
class Condition {
 public:
  class Waiter : public std::suspend_always {
   public:
    Waiter(Condition& condition, Stop stop) : condition_(&condition), stop_(std::move(stop)) {}
    void await_suspend(std::coroutine_handle<> task);

   private:
    friend Condition;
    void wake();

    Condition* condition_;
    Stop stop_;
    std::coroutine_handle<> task_;
    std::optional<StopCallback> on_stop_;
  };

  /// Resumes after the next `notify`, or when `stop` is requested.
  Waiter wait(Stop stop = {}) { return {*this, std::move(stop)}; }

  /// True once `holds` does; false if `stop` is requested while it does not.
  Task<bool> until(std::function<bool()> holds, Stop stop = {});

  void notify();

 private:
  std::vector<Waiter*> waiters_;
};

/// Lets everything else that is ready run first.
Task<> yield();

}  // namespace rein
