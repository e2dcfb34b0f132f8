#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Provides `Reloader`, and the commands /reload and /plugins.
Plugin live_reload_plugin();

}  // namespace rein
