#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Provides `Approvals`. A session's grants are in its log, and a project's in rein's home, where
/// neither the project nor a command can write them.
Plugin approvals_plugin();

}  // namespace rein
