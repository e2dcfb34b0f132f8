#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Provides `Credentials` from the environment and from credentials.json in rein's home, and keeps
/// them out of what commands inherit.
Plugin credentials_plugin();

}  // namespace rein
