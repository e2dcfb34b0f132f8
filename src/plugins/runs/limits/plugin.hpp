#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Stops an agent at a number of steps, a number of tokens or a time.
Plugin limits_plugin();

}  // namespace rein
