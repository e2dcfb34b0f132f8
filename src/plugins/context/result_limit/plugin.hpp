#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Bounds the result of every tool, including one that does not bound its own.
Plugin result_limit_plugin();

}  // namespace rein
