#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Contributes prompts/system.md, or the user's own text, as the first section of the prompt.
Plugin system_prompt_plugin();

}  // namespace rein
