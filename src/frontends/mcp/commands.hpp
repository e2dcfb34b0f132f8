// `rein mcp`.
#pragma once

#include "frontends/command.hpp"

namespace rein {

Subcommand mcp_add_command();
Subcommand mcp_list_command();
Subcommand mcp_remove_command();
Subcommand mcp_login_command();
Subcommand mcp_logout_command();

}  // namespace rein
