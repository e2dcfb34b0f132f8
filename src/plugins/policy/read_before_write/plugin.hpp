#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Lets an agent overwrite or edit only a file that it has seen as it now is.
Plugin read_before_write_plugin();

}  // namespace rein
