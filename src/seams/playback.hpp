#pragma once

#include "seams/agents.hpp"

namespace rein {

/// Whether the agent only plays a recording back, so that nothing may act on what it seems to do.
struct Playback {
  Agent& agent;
  bool is_pretence = false;
};
/// A listener sets it.
inline constexpr Emit<Playback> kPlayback{"replay/playback"};

}  // namespace rein
