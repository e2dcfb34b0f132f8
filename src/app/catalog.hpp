#pragma once

#include <vector>

#include "kernel/plugin.hpp"

namespace rein {

/// Every plugin that a row can name.
std::vector<Plugin> built_in_plugins();

}  // namespace rein
