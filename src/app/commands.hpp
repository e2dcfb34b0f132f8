#pragma once

#include "app/command_line.hpp"
#include "async/stop.hpp"
#include "async/task.hpp"

namespace rein {

/// Composes the rows, mounts them, does what was asked and unloads everything again.
Task<ExitCode> carry_out(Invocation invocation, Stop interrupt);

}  // namespace rein
