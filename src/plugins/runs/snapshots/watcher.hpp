#pragma once

#include "kernel/scope.hpp"
#include "plugins/runs/snapshots/shelf.hpp"

namespace rein {

/// Has each agent's changes recorded, for as long as `scope` is open. `settings` outlives it.
void watch_agents(Scope& scope, const SnapshotSettings& settings);

}  // namespace rein
