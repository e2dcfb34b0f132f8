#pragma once

#include "plugins/bridges/hooks/runner.hpp"
#include "seams/approvals.hpp"

namespace rein {

/// PreToolUse, PermissionRequest, PostToolUse and PostToolUseFailure.
void hook_into_calls(Scope& scope, HookRunner& runner, Approvals& approvals);

}  // namespace rein
