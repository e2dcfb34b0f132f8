#pragma once

#include "frontends/command.hpp"

namespace rein {

Subcommand run_command();
Subcommand demo_command();

}  // namespace rein
