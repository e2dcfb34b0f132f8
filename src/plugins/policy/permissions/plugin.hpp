#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Judges each call by allow, ask and deny rules.
Plugin permissions_plugin();

}  // namespace rein
