#pragma once

#include <string>

#include "plugins/runs/snapshots/workspace.hpp"

namespace rein {

/// Puts on record what the calls of crashed runs changed. Returns the session of a live run that
/// has a call open, or "". It blocks.
std::string recover_crashed_calls(Workspace& workspace);

}  // namespace rein
