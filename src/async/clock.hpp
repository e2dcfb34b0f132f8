#pragma once

#include <cstdint>
#include <string_view>

#include "async/event_loop.hpp"
#include "async/stop.hpp"
#include "async/task.hpp"
#include "base/duration.hpp"

namespace rein {

/// Waits in real time. False if `stop` cut it short.
Task<bool> sleep(Duration duration, Stop stop = {});

/// A stop that follows `parent` and is also requested, as a timeout, after `limit` of real time.
class Deadline {
 public:
  Deadline(Duration limit, const Stop& parent)
      : source_(parent),
        timer_(limit, [this] { source_.request({.kind = StopCause::kTimeout}); }) {}

  Stop stop() const { return source_.stop(); }

 private:
  StopSource source_;
  Timer timer_;
};

/// The time that policies and the log see. Tests provide one that does not wait.
class Clock {
 public:
  static constexpr std::string_view kService = "clock";
  virtual ~Clock() = default;

  /// Milliseconds since 1970.
  virtual std::int64_t now() const = 0;
  /// False if `stop` cut it short.
  virtual Task<bool> sleep(Duration duration, Stop stop) = 0;
};

class SystemClock final : public Clock {
 public:
  std::int64_t now() const override;
  Task<bool> sleep(Duration duration, Stop stop) override;
};

}  // namespace rein
