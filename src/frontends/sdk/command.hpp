#pragma once

#include "frontends/command.hpp"

namespace rein {

Subcommand sdk_command();

}  // namespace rein
