#pragma once

#include "seams/agents.hpp"
#include "seams/llm.hpp"
#include "seams/replays.hpp"

namespace rein {

struct RerunServices {
  Scope& scope;
  Agents& agents;
  Llm& llm;
  SessionStore& store;
};

/// As for `Replays::rerun`.
Task<Result<RerunReport>> rerun_recording(RerunServices services, LogReader& log,
                                          RerunOptions options);

}  // namespace rein
