#pragma once

#include <vector>

#include "frontends/command.hpp"
#include "kernel/plugin.hpp"

namespace rein {

/// Every plugin that a row can name.
std::vector<Plugin> built_in_plugins();

/// Every command of the executable. One that is under another comes after it.
std::vector<Subcommand> all_commands();

}  // namespace rein
