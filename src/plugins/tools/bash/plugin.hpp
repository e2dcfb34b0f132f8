#pragma once

#include "kernel/plugin.hpp"

namespace rein {

Plugin bash_tool_plugin();

}  // namespace rein
