#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Hands the session to a second model, if one is set, once the first keeps failing.
Plugin fallback_plugin();

}  // namespace rein
