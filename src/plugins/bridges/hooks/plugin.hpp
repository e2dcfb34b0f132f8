#pragma once

#include "kernel/plugin.hpp"

namespace rein {

Plugin hooks_plugin();

}  // namespace rein
