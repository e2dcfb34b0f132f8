#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// The client of the Model Context Protocol.
Plugin mcp_plugin();

}  // namespace rein
