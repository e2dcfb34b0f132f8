#pragma once

#include <optional>
#include <set>
#include <string>

#include "plugins/runs/goals/records.hpp"
#include "seams/checks.hpp"
#include "seams/per_agent.hpp"
#include "seams/tools.hpp"
#include "seams/view.hpp"

namespace rein {

struct RoundSettings {
  std::optional<std::int64_t> max_rounds;
  std::optional<OnFailure> on_failure;
  bool keeps_files = false;
  bool commits = false;
  int retries = 3;

  static void describe(Fields<RoundSettings>& fields);
};

/// Starts a round whenever an agent with an active pursuit goes idle. The log says "active" only
/// while that holds: whatever else stops the rounds pauses it, and so does opening a crashed
/// session.
class Rounds {
 public:
  Rounds(Scope& scope, RoundSettings settings, Checks& checks, Tools& tools, Records records);

  static Pursuit of(Agent& agent) { return agent.session().own_fact<Pursuit>(); }
  /// A sentence or two on where it stands.
  static std::string status_of(Agent& agent);

  // Their errors are `kBadConfig`. If a turn is running, it counts as the round.
  Task<Result<>> start(Agent& agent, PursuitKind kind, std::string objective,
                       std::optional<std::int64_t> max_rounds, Stop stop);
  Task<Result<>> resume(Agent& agent, Stop stop);
  /// The running round goes on to its end.
  static Result<> pause(Agent& agent, std::string reason);
  static Result<> edit(Agent& agent, std::string objective, bool is_by_model);

  /// Takes effect at the end of the round.
  Result<> claim(Agent& agent, Report report);
  /// Whether the running turn has a message from the user.
  bool has_user(const Agent& agent) { return states_.of(agent).has_user; }

 private:
  struct State {
    bool has_user = false;
    Report report;
    int failures = 0;
    /// A hash of each call with its result, and the rounds in a row that have added none.
    std::set<std::size_t> calls;
    int idle_rounds = 0;
  };

  void note_call(const ToolOutcome& outcome);
  Task<Result<>> set_out(Agent& agent, Pursuit pursuit, Stop stop);
  Result<> activate(Agent& agent, Pursuit pursuit);
  Result<> add_tools(Agent& agent, PursuitKind kind);
  void when_idle(Agent& agent);
  bool goes_on_after(Agent& agent, Pursuit& pursuit, const EndReason& end);
  void begin_round(Agent& agent, Pursuit pursuit);
  Task<Result<StepEntry>> before_step(const StepContext& step, Next<StepEntry> next);
  Task<Result<>> end_round(const TurnStopping& turn);
  Task<Result<std::optional<ChecksJudged>>> judge(const TurnStopping& turn, Claim claim);
  void settle(Agent& agent, Pursuit& pursuit, const Report& report,
              const std::optional<ChecksJudged>& verdict) const;
  static void add_objective(FixedRules& rules);

  RoundSettings settings_;
  Checks& checks_;
  Tools& tools_;
  Records records_;
  PerAgent<State> states_;
};

}  // namespace rein
