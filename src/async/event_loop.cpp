#include "async/event_loop.hpp"

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <optional>

namespace rein {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr std::size_t kPoolThreads = 4;

struct Lanes {
  asio::thread_pool pool{kPoolThreads};
  asio::thread_pool log{1};
};

thread_local EventLoop* current_loop = nullptr;

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> busy{context.get_executor()};
  std::optional<Lanes> lanes;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) { current_loop = this; }

EventLoop::~EventLoop() {
  state_.reset();
  current_loop = nullptr;
}

EventLoop& EventLoop::current() { return *current_loop; }

void EventLoop::post(Callback callback) { asio::post(state_->context, std::move(callback)); }

void EventLoop::post_blocking(Callback work, Callback done, Lane lane) {
  auto& lanes = state_->lanes;
  // Together, since no thread can start while the first work is loading a library.
  if (!lanes) lanes.emplace();
  asio::post(
      lane == Lane::log ? lanes->log : lanes->pool,
      [&context = state_->context, work = std::move(work), done = std::move(done)]() mutable {
        work();
        asio::post(context, std::move(done));
      });
}

void EventLoop::run_one() { state_->context.run_one(); }

struct Timer::State {
  asio::steady_timer timer{EventLoop::current().state().context};
  Callback callback;
};

Timer::Timer(Duration delay, Callback callback) : state_(std::make_shared<State>()) {
  state_->callback = std::move(callback);
  state_->timer.expires_after(delay);
  state_->timer.async_wait([weak = std::weak_ptr(state_)](error_code /*error*/) {
    if (const auto state = weak.lock()) state->callback();
  });
}

struct DescriptorWatch::State {
  State(int descriptor, std::function<void(Readiness)> on_ready)
      : stream(EventLoop::current().state().context, descriptor),
        callback(std::make_shared<std::function<void(Readiness)>>(std::move(on_ready))) {}
  State(State&&) = delete;
  ~State() { stream.release(); }

  asio::posix::stream_descriptor stream;
  // Shared, so that a callback that destroys the watch lets go of the descriptor there and then.
  std::shared_ptr<std::function<void(Readiness)>> callback;
  std::array<bool, 2> armed{};
};

DescriptorWatch::DescriptorWatch(int descriptor, std::function<void(Readiness)> callback)
    : state_(std::make_shared<State>(descriptor, std::move(callback))) {}

void DescriptorWatch::arm(Readiness readiness) {
  if (std::exchange(state_->armed.at(std::to_underlying(readiness)), true)) return;
  using Stream = asio::posix::stream_descriptor;
  state_->stream.async_wait(
      readiness == Readiness::readable ? Stream::wait_read : Stream::wait_write,
      [weak = std::weak_ptr(state_), readiness](error_code /*error*/) {
        auto state = weak.lock();
        if (!state) return;
        state->armed.at(std::to_underlying(readiness)) = false;
        const auto callback = state->callback;
        state.reset();
        (*callback)(readiness);
      });
}

struct SignalWatch::State {
  static void wait(const std::shared_ptr<State>& self) {
    self->signals.async_wait([weak = std::weak_ptr(self)](error_code /*error*/, int number) {
      if (const auto state = weak.lock()) {
        wait(state);
        state->callback(number);
      }
    });
  }

  asio::signal_set signals{EventLoop::current().state().context};
  std::function<void(int)> callback;
};

SignalWatch::SignalWatch(std::initializer_list<int> signals, std::function<void(int)> callback)
    : state_(std::make_shared<State>()) {
  state_->callback = std::move(callback);
  for (const int number : signals) state_->signals.add(number, asio::signal_set::flags::restart);
  State::wait(state_);
}

}  // namespace rein
