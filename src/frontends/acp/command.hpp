#pragma once

#include "frontends/command.hpp"

namespace rein {

Subcommand acp_command();

}  // namespace rein
