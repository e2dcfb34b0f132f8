#pragma once

#include <cstddef>

#include "async/clock.hpp"
#include "seams/llm.hpp"
#include "seams/prompt.hpp"
#include "seams/tools.hpp"
#include "session/store.hpp"

namespace rein {

/// What the loop runs on. All of it outlives every agent.
struct LoopServices {
  Clock& clock;
  SessionStore& store;
  Llm& llm;
  Tools& tools;
  Prompt& prompt;
  std::size_t max_parallel_calls;
};

}  // namespace rein
