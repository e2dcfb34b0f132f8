#pragma once

#include "loop/inbox.hpp"
#include "loop/services.hpp"

namespace rein {

/// Steps, from the claim of some input until the model has nothing more to do.
class Turn {
 public:
  Turn(const LoopServices& services, Agent& agent, Inbox& inbox, RequestContext& announced,
       Stop stop)
      : services_(services),
        inbox_(inbox),
        announced_(announced),
        context_{.agent = agent, .stop = std::move(stop)} {}

  /// Logs the turn from its start to its end, however it ends.
  Task<EndKind> run();

 private:
  Task<Result<EndReason>> run_steps();

  const LoopServices& services_;
  Inbox& inbox_;
  RequestContext& announced_;
  StepContext context_;
};

}  // namespace rein
