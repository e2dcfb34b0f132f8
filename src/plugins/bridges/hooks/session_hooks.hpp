#pragma once

#include "plugins/bridges/hooks/runner.hpp"
#include "seams/approvals.hpp"
#include "seams/compaction.hpp"

namespace rein {

struct SessionHookLimits {
  int max_stop_blocks = 8;
  Duration idle_after = std::chrono::minutes(1);
};

/// Every event that is not about a tool call.
class SessionHooks {
 public:
  SessionHooks(Scope& scope, HookRunner& runner, SessionHookLimits limits);

  /// SessionStart or SubagentStart if one is due, and UserPromptSubmit.
  Task<StepEntry> admit(const StepContext& step, StepEntry entry);

 private:
  struct State {
    int stop_blocks = 0;
    std::optional<Timer> idle;
  };

  Task<MessagePtr> start(Agent& agent, std::string source, Stop stop);
  Task<MessagePtr> start_if_due(const StepContext& step);
  Task<std::optional<std::string>> submit(const StepContext& step, MessagePtr prompt,
                                          std::vector<MessagePtr>& entering);
  Task<Result<>> before_stop(const TurnStopping& turn);
  Task<Result<>> before_compaction(const Compacting& news);
  Task<Result<>> after_compaction(const Compacted& news);
  Task<Result<>> close(Agent& agent);
  void notify(Agent& agent, const std::string& kind, std::string_view message);
  void watch_for_idling(Agent& agent);

  HookRunner& runner_;
  SessionHookLimits limits_;
  PerAgent<State> states_;
  /// Those whose view a reset or a new phase has emptied since their last step.
  std::set<const Session*> cleared_;
};

}  // namespace rein
