#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Contributes prompts/system.md, or the user's own text, as the first section of the prompt.
Plugin system_prompt_plugin();

/// Adds a text at the end of the prompt. Any number of rows may have it.
Plugin prompt_section_plugin();

}  // namespace rein
