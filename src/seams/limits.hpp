#pragma once

#include "base/duration.hpp"
#include "kernel/events.hpp"

namespace rein {

/// How long a run may take. A plugin that holds runs to less lowers it.
inline constexpr Emit<Duration> kTimeLimit{"limits/time"};

}  // namespace rein
