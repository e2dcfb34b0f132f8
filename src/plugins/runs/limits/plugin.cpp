#include "plugins/runs/limits/plugin.hpp"

#include <functional>

#include "async/clock.hpp"
#include "plugins/runs/limits/spending.hpp"
#include "seams/limits.hpp"

namespace rein {
namespace {

class Limits {
 public:
  Limits(Scope& scope, Budget budget, Clock& clock, Llm& llm)
      : scope_(scope),
        clock_(clock),
        budgets_(scope, budget),
        spending_(scope, budgets_, llm),
        alarms_(scope) {
    scope.on(kTimeLimit, [most = budget.max_time](Duration& limit) {
      limit = std::min(limit, most.value_or(limit));
    });
    scope.on(kAgentStatus, std::bind_front(&Limits::set_alarm, this));
    // After a live reload, an agent's turn may have been opened already.
    scope.on(kAgentCreated, [this](Agent& agent) {
      if (agent.status() != Status::idle) set_alarm(agent);
    });
    scope.on(kPreStep, std::bind_front(&Limits::before_step, this), Phase::first);
  }

 private:
  std::optional<Duration> time_left(Agent& agent) const {
    auto& root = root_of(agent);
    const auto& session = root.session();
    // The time that a user takes between turns is not the agent's.
    const Duration used(root.options().waits_for_work
                            ? clock_.now() - session.start_of_run()
                            : session.progress().used().busy_ms - session.opening().busy_ms);
    return budgets_.of(agent).max_time.transform([&](Duration most) { return most - used; });
  }

  void stop_if_spent(const StepContext& step) const {
    auto& agent = step.agent;
    const auto& budget = budgets_.of(agent);
    if (step.stop.requested()) return;
    if (budget.max_steps && root_of(agent).session().steps_of_run() >= *budget.max_steps) {
      stop_at(agent, budget, Limit::steps);
    } else if (spending_.tokens_left(agent).value_or(1) <= 0) {
      stop_at(agent, budget, Limit::tokens);
    } else if (time_left(agent).value_or(Duration::max()) <= Duration::zero()) {
      stop_at(agent, budget, Limit::time);
    }
  }

  Task<Result<StepEntry>> before_step(const StepContext& step, Next<StepEntry> next) const {
    stop_if_spent(step);
    auto entry = co_await std::move(next)();
    // Another agent of the tree may have taken the last step meanwhile.
    stop_if_spent(step);
    co_return entry;
  }

  void set_alarm(Agent& agent) {
    auto& alarm = alarms_.of(agent);
    if (alarm) alarm->request({.kind = StopCause::kDisposed});
    const auto left = time_left(agent);
    if (!left || agent.status() == Status::idle) return;
    scope_.spawn(ring(agent, *left, alarm.emplace(scope_.stop()).stop()));
  }

  /// An agent goes idle before it goes away, and that silences its alarm.
  Task<> ring(Agent& agent, Duration delay, Stop silenced) const {
    if (co_await clock_.sleep(delay, std::move(silenced)))
      stop_at(agent, budgets_.of(agent), Limit::time);
  }

  Scope& scope_;
  Clock& clock_;
  Budgets budgets_;
  SpendingLimit spending_;
  PerAgent<std::optional<StopSource>> alarms_;
};

Result<> apply(Scope& scope, Budget budget, Clock& clock, Llm& llm) {
  scope.own<Limits>(scope, budget, clock, llm);
  return {};
}

}  // namespace

Plugin limits_plugin() { return make_plugin("limits", &apply); }

}  // namespace rein
