#pragma once

#include <algorithm>

#include "async/clock.hpp"
#include "async/condition.hpp"

namespace rein::testing {

/// A wait of up to a minute is over at once, and moves the time on. A longer one needs `advance`.
class FakeClock final : public Clock {
 public:
  std::int64_t now() const override { return now_; }

  Task<bool> sleep(Duration duration, Stop stop) override {
    const auto end = now_ + duration.count();
    co_await yield();
    if (duration <= std::chrono::minutes(1))
      advance(Duration(std::max<std::int64_t>(0, end - now_)));
    co_await moved_.until([&] { return now_ >= end; }, stop);
    co_return !stop.requested();
  }

  void advance(Duration duration) {
    now_ += duration.count();
    moved_.notify();
  }

 private:
  std::int64_t now_ = 1'800'000'000'000;
  Condition moved_;
};

}  // namespace rein::testing
