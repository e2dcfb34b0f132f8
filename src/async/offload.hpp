#pragma once

#include <coroutine>
#include <optional>
#include <type_traits>

#include "async/event_loop.hpp"
#include "async/task.hpp"

namespace rein {

/// Runs blocking `work`, which returns a `Result`, on another thread. It may use what the awaiting
/// task owns, since that task waits for it, but no other state of the loop.
template <class Work>
Task<std::invoke_result_t<Work&>> offload(Work work, Lane lane = Lane::pool) {
  struct OnPool : std::suspend_always {
    void await_suspend(std::coroutine_handle<> task) {
      EventLoop::current().post_blocking(std::move(job), task, lane);
    }
    Lane lane;
    Callback job;
  };
  std::optional<std::invoke_result_t<Work&>> result;
  co_await OnPool{.lane = lane, .job = [&] {
                    try {
                      result.emplace(work());
                    } catch (...) {
                      result.emplace(current_exception_error());
                    }
                  }};
  co_return std::move(result).value();
}

}  // namespace rein
