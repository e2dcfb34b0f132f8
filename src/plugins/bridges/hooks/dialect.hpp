// Between rein's tool calls and those that hooks written for Claude Code expect.
#pragma once

#include <string>
#include <vector>

#include "seams/tool.hpp"

namespace rein {

/// Every name by which a matcher can mean the tool. The first is the one that hooks are told.
std::vector<std::string> hook_names_of(const std::string& tool);

/// The arguments under Claude Code's keys, with an absolute `file_path`.
JsonObject hook_input_of(const ToolCall& call);
/// The way back. What a hook left as it was stays as the model wrote it.
JsonObject arguments_from(JsonObject input, const ToolCall& call);

Json hook_response_of(const ToolCall& call, const std::string& content);
/// The way back, for a response that a hook has changed.
std::string content_from(const Json& response);

}  // namespace rein
