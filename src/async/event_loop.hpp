// The loop thread and the three things that wake it: timers, file descriptors and signals.
// Asio does the work, behind this header so that no other file pays for compiling it.
#pragma once

#include <coroutine>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>

#include "async/task.hpp"
#include "base/duration.hpp"

namespace rein {

using Callback = std::move_only_function<void()>;

enum class Lane : std::uint8_t {
  /// A few threads that everything shares.
  pool,
  /// One thread for logs, so that a sync never waits behind a slow file, and finds its caches warm.
  log,
};

/// Owns all runtime state of its thread. There is at most one to a thread.
class EventLoop {
 public:
  EventLoop();
  ~EventLoop();
  EventLoop(EventLoop&&) = delete;

  static EventLoop& current();

  /// Calls `callback` on a later pass of the loop.
  void post(Callback callback);

  /// Calls `work` on another thread, then `done` on the loop.
  void post_blocking(Callback work, Callback done, Lane lane = Lane::pool);

  /// Runs the loop until `task` ends.
  template <class T>
  T run(Task<T> task) {
    task.handle_.resume();
    while (!task.handle_.done()) run_one();
    return task.await_resume();
  }

  /// Waits for one callback and calls it. Every suspended task resumes through one.
  void run_one();

  struct State;
  State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

// Each of these calls back on the loop, and never after it is destroyed, which a callback may do.

class Timer {
 public:
  Timer(Duration delay, Callback callback);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

enum class Readiness : std::uint8_t { readable, writable };

/// Watches a descriptor that it does not own, and that must stay open while it lives.
class DescriptorWatch {
 public:
  DescriptorWatch(int descriptor, std::function<void(Readiness)> callback);

  /// Asks for one call, when the descriptor is ready or has failed.
  void arm(Readiness readiness);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

class SignalWatch {
 public:
  SignalWatch(std::initializer_list<int> signals, std::function<void(int)> callback);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace rein
