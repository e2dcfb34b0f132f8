#pragma once

#include "frontends/command.hpp"

namespace rein {

/// rein plugin, and the commands under it.
std::vector<Subcommand> plugin_commands();

}  // namespace rein
