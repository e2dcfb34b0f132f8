#pragma once

#include <string>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "session/audit_events.hpp"

namespace rein {

/// Whether somebody is at a terminal that this process may read from.
bool has_user_at_terminal();

/// Shows the question whole on stderr, and reads the answer from stdin.
Task<ApprovalDecided> prompt_for(ApprovalAsked question, Stop stop);

}  // namespace rein
