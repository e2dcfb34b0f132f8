#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Records what each turn changes in its working folder, and provides `Snapshots`.
Plugin snapshots_plugin();

}  // namespace rein
