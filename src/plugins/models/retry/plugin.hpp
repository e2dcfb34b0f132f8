#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Tries a request again, after a growing wait, when its failure may pass.
Plugin retry_plugin();

}  // namespace rein
