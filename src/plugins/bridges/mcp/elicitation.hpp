#pragma once

#include "plugins/bridges/mcp/services.hpp"

namespace rein::mcp {

/// Puts a server's `elicitation/create` to the user, field by field, and gives its result. With
/// nobody there, that is "cancel".
Task<Json> elicit(Services& services, Agent& agent, std::string server, Json params, Stop stop);

}  // namespace rein::mcp
