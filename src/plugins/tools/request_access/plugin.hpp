#pragma once

#include "kernel/plugin.hpp"

namespace rein {

Plugin request_access_tool_plugin();

}  // namespace rein
