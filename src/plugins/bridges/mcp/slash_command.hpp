#pragma once

#include "plugins/bridges/mcp/roster.hpp"
#include "seams/commands.hpp"

namespace rein::mcp {

/// `/mcp`. `roster_of` gives null for an agent that has none.
SlashCommand mcp_command(Services& services, const std::function<Roster*(Agent&)>& roster_of);

}  // namespace rein::mcp
