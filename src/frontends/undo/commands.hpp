#pragma once

#include "frontends/command.hpp"

namespace rein {

Subcommand diff_command();
Subcommand undo_command();
Subcommand redo_command();

}  // namespace rein
