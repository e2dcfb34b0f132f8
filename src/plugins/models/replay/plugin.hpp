#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// The provider "replay", which plays the replies in its settings, one to a request.
Plugin replay_plugin();
/// Provides `Replays`.
Plugin replays_plugin();

}  // namespace rein
