#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// The provider "deepseek", over streaming chat completions.
Plugin deepseek_plugin();

}  // namespace rein
