#pragma once

#include "frontends/command.hpp"

namespace rein {

/// Prints the rows as YAML, with every setting and, in a comment, where it came from. Variables are
/// shown as they were written, so the text holds no secret from the environment.
Subcommand config_dump_command();

}  // namespace rein
