#pragma once

#include <functional>
#include <string>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "plugins/providers/sandbox/worker/spec.hpp"

namespace rein {

/// Looks once a second at what this process's descendants use. When that passes a cap, it says so
/// and ends them all. Resource limits cannot do this: they are for one process, and count address
/// space that sanitizers and virtual machines reserve and never touch.
Task<> watch_caps(Caps caps, std::function<Task<>(std::string)> notify, Stop stop);

}  // namespace rein
