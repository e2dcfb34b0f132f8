#include "async/clock.hpp"

#include <chrono>

#include "async/condition.hpp"

namespace rein {

Task<bool> sleep(Duration duration, Stop stop) {
  Condition elapsed;
  const Timer timer(duration, [&] { elapsed.notify(); });
  co_await elapsed.wait(stop);
  co_return !stop.requested();
}

std::int64_t SystemClock::now() const {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Task<bool> SystemClock::sleep(Duration duration, Stop stop) {
  return rein::sleep(duration, std::move(stop));
}

}  // namespace rein
