#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "base/result.hpp"

namespace rein {
namespace detail {

template <class T>
struct Returned {
  void return_value(T returned) { value.emplace(std::move(returned)); }
  T take() { return std::move(value).value(); }
  std::optional<T> value;
};

template <>
struct Returned<void> {
  void return_void() {}
  void take() {}
};

}  // namespace detail

/// A coroutine that starts when it is awaited and always runs to its end. Cancelling one means
/// asking it to end early through a `Stop`; it can still await its clean-up afterwards.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct ResumeCaller : std::suspend_always {
    std::coroutine_handle<> await_suspend(Handle self) noexcept { return self.promise().caller; }
  };

  struct promise_type : detail::Returned<T> {
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { exception = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr exception;
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (handle_) handle_.destroy();
  }

  bool await_ready() const noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) noexcept {
    handle_.promise().caller = caller;
    return handle_;
  }
  T await_resume() {
    if (handle_.promise().exception) std::rethrow_exception(handle_.promise().exception);
    return handle_.promise().take();
  }

 private:
  friend class EventLoop;
  explicit Task(Handle handle) : handle_(handle) {}
  Handle handle_;
};

/// A task that has its value already.
template <class T>
Task<T> ready(T value) {
  co_return std::move(value);
}

/// The error for the exception that is being handled.
std::unexpected<Error> current_exception_error();

/// Awaits the `Task<Result<T>>` that `start` returns, and turns any exception into its error.
template <class Start>
std::invoke_result_t<Start&> guarded(Start start) {
  try {
    co_return co_await start();
  } catch (...) {
    co_return current_exception_error();
  }
}

}  // namespace rein
