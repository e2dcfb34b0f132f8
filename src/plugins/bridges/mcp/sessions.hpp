#pragma once

#include "plugins/bridges/mcp/roster.hpp"
#include "seams/view.hpp"

namespace rein::mcp {

/// Keeps a roster for each root agent while that lives, and shows it to the agents.
class Sessions {
 public:
  explicit Sessions(Services& services);
  Sessions(Sessions&&) = delete;

  /// Null for an agent that is closing.
  Roster* roster_of(Agent& agent);
  Task<Result<>> attach(std::string session_id, JsonObject entries);

 private:
  struct Open {
    Open(Services& services, Agent& root)
        : agent(root.shared_from_this()),
          roster(services, root.options().cwd, &root),
          closing(services.scope.stop()) {}

    std::shared_ptr<Agent> agent;
    Roster roster;
    StopSource closing;
    bool is_closed = false;
    Condition closed;
  };

  Open& open(Agent& agent);
  static Task<> keep(std::shared_ptr<Open> open);
  Task<Result<>> close(Agent& agent);
  Task<Result<>> take_up_edits(Refresh& refresh);
  Task<Result<StepEntry>> before_step(const StepContext& step, Next<StepEntry> next);
  void add_instructions(FixedRules& rules);

  Services& services_;
  /// By the level of each agent. A subagent has its root's.
  std::map<const Scope*, std::shared_ptr<Open>> open_;
};

}  // namespace rein::mcp
