#pragma once

#include "api/api.hpp"
#include "frontends/headless/run.hpp"
#include "seams/shell.hpp"

namespace rein {

/// Has the agent mend the project of examples/demo in a temporary folder, then runs its test.
Task<ExitCode> run_demo(Api& api, Shell& shell, bool json, Stops stops);

}  // namespace rein
