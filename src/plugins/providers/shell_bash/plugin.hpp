#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Provides `Shell` as `bash -c`, wherever the `Subprocess` provider runs programs.
Plugin shell_bash_plugin();

}  // namespace rein
