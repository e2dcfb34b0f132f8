#pragma once

#include "plugins/bridges/mcp/config/entry.hpp"
#include "plugins/bridges/mcp/oauth/tokens.hpp"
#include "seams/mcp.hpp"

namespace rein::mcp {

/// OAuth 2.1's code flow with PKCE. `challenge` is what the server says to a stranger. The earlier
/// login stays until the new one has succeeded.
Task<Result<>> log_in(Services& services, Url server, OAuthClient client, Challenge challenge,
                      McpBrowser browser, Stop stop);

}  // namespace rein::mcp
