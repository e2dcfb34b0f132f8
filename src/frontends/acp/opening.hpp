// From the parameters with which a client opens a session to rein's own.
#pragma once

#include <map>
#include "base/json.hpp"

namespace rein::acp {

/// Those of "session/create" or "session/resume".
Result<JsonObject> opening_of(const Json& params);

/// Its MCP servers by name, as `.mcp.json` would have them.
Result<std::map<std::string, Json>> servers_of(const Json& params);

}  // namespace rein::acp
