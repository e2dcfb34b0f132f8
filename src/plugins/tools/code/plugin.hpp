#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// The tool run_code, and the declarations of what its programs can call.
Plugin code_mode_plugin();
/// The tool workflow, whose scripts start subagents.
Plugin workflow_plugin();

}  // namespace rein
