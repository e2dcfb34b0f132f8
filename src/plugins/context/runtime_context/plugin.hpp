#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Tells the model its folder and the date in a message, and again whenever that is no longer true
/// or no longer in view. In the system prompt, a change would cost the provider's whole cache.
Plugin runtime_context_plugin();

}  // namespace rein
