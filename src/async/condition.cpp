#include "async/condition.hpp"

#include "async/event_loop.hpp"

namespace rein {

void Condition::Waiter::await_suspend(std::coroutine_handle<> task) {
  task_ = task;
  condition_->waiters_.push_back(this);
  on_stop_.emplace(stop_.token(), [this] { wake(); });
}

void Condition::Waiter::wake() {
  if (!condition_) return;
  std::erase(std::exchange(condition_, nullptr)->waiters_, this);
  EventLoop::current().post(task_);
}

Task<bool> Condition::until(std::function<bool()> holds, Stop stop) {
  while (!holds()) {
    if (stop.requested()) co_return false;
    co_await wait(stop);
  }
  co_return true;
}

void Condition::notify() {
  for (auto* waiter : std::exchange(waiters_, {})) waiter->wake();
}

Task<> yield() {
  struct Requeue : std::suspend_always {
    static void await_suspend(std::coroutine_handle<> task) { EventLoop::current().post(task); }
  };
  co_await Requeue{};
}

}  // namespace rein
