#pragma once

#include "api/methods.hpp"

namespace rein {

/// The prompt that a list of content blocks makes: text, images, and resources that are linked or
/// embedded, in the form that ACP and MCP share.
Result<SendPrompt> prompt_of(std::string session_id, const Json& blocks);

}  // namespace rein
