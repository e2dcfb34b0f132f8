// From what a server returns to what a model reads.
#pragma once

#include "plugins/bridges/mcp/services.hpp"

namespace rein::mcp {

/// In every string of it.
void hide_secrets_in(Json& value, Session& session, Credentials& credentials);

/// A block's text, or words for one that has none.
std::string text_of_block(const Json& block);

/// For the result of `tools/call`. Images follow in a message, and other data goes to files.
Task<ToolOutput> output_of(Services& services, ToolCall& call, Json result);

}  // namespace rein::mcp
