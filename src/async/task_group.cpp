#include "async/task_group.hpp"

#include <exception>

namespace rein {

/// The coroutine at the bottom of a spawned task. It frees itself.
struct TaskGroup::Running {
  struct promise_type {
    Running get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

TaskGroup::~TaskGroup() {
  if (running_ > 0) std::terminate();  // They would go on to use freed memory.
}

TaskGroup::Running TaskGroup::run(Task<> task) {
  ++running_;
  co_await yield();
  co_await Task(std::move(task));  // A temporary, so that what it holds is let go before we notify.
  if (--running_ == 0) ended_.notify();
}

void TaskGroup::spawn(Task<> task) { run(std::move(task)); }

Task<> TaskGroup::drain() {
  co_await ended_.until([this] { return running_ == 0; });
}

}  // namespace rein
