#pragma once

#include "kernel/plugin.hpp"

namespace rein {

Plugin glob_tool_plugin();
Plugin grep_tool_plugin();

}  // namespace rein
