#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Provides `Agents`.
Plugin agent_loop_plugin();

}  // namespace rein
