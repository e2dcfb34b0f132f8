#include "plugins/policy/approvals/plugin.hpp"

#include "base/environment.hpp"
#include "base/ids.hpp"
#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/policy/approvals/project_grants.hpp"
#include "seams/per_agent.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

std::unexpected<Error> denial(const ApprovalDecided& decision) {
  if (decision.verdict == Verdict::cancelled)
    return fail(kAborted, "The turn was cancelled before the user answered.");
  if (decision.verdict == Verdict::unavailable) {
    return fail(kDenied,
                "This needs the user's approval, and nobody is there to give it. Do the task "
                "without it, or say what you need and stop.");
  }
  return fail(kDenied, "The user refused this{} Do not try to get it another way.",
              decision.reason.empty() ? "." : formatted(": {}\n", decision.reason));
}

class ApprovalDesk final : public Approvals {
 public:
  ApprovalDesk(Scope& scope, std::filesystem::path folder)
      : projects_(std::move(folder)), states_(scope) {
    scope.on(kToolResult, [this](const ToolOutcome& outcome) {
      const auto effect = outcome.call.effect;
      if (effect == Effect::none || effect == Effect::waits) return;
      std::erase_if(states_.of(outcome.call.agent).once, [&](const Grant& grant) {
        return effect != Effect::reads || grant.right == Right::read;
      });
    });
    scope.on(kAgentCreated, [this](Agent& agent) {
      states_.of(agent).session = session_grants(agent.session().header(), agent.session().state());
    });
  }

  Task<Result<>> ask(Agent& agent, ApprovalAsked question, Stop stop) override {
    auto& state = states_.of(agent);
    auto& session = agent.session();
    // One question at a time, since its answer may settle the next.
    if (!co_await state.answered.until([&] { return !state.is_asking; }, stop))
      co_return denial({.verdict = Verdict::cancelled});
    if (std::ranges::contains(granted(agent, question.right), question.target)) {
      session.append(AccessDecided{true, "grant", question.target, "It was granted earlier."});
      co_return {};
    }
    question.id = random_id();
    session.append(question);
    state.is_asking = true;
    const ApprovalRequest request{agent, question, stop};
    auto decision =
        (co_await dispatch(agent.scope(), kApprovalRequest, request, answer(ApprovalDecided{})))
            .value_or(ApprovalDecided{});
    state.is_asking = false;
    state.answered.notify();

    decision.id = question.id;
    remember(agent, decision, {question.id, question.right, question.target});
    session.append(decision);
    co_return is_yes(decision.verdict) ? co_await session.sync() : denial(decision);
  }

  std::vector<std::string> granted(Agent& agent, Right right) override {
    const auto& state = states_.of(agent);
    const auto kept = projects_.of(agent.options().cwd).value_or(std::vector<Grant>());
    std::vector<std::string> targets;
    for (const auto* grants : {&state.once, &state.session, &kept}) {
      for (const auto& grant : *grants) {
        if (grant.right == right) targets.push_back(grant.target);
      }
    }
    return targets;
  }

  Result<std::vector<Grant>> project_grants(const std::string& folder) override {
    return projects_.of(folder);
  }

  Result<> revoke(const std::string& folder, const std::string& id) override {
    return projects_.change(folder, [&](std::vector<Grant>& grants) -> Result<> {
      if (std::erase_if(grants, [&](const Grant& grant) { return grant.id == id; }) > 0) return {};
      return fail(kBadConfig, "This project has no grant {}. See rein grants.", id);
    });
  }

 private:
  struct State {
    std::vector<Grant> once;
    std::vector<Grant> session;
    bool is_asking = false;
    Condition answered;
  };

  void remember(Agent& agent, ApprovalDecided& decision, const Grant& grant) {
    if (decision.verdict == Verdict::project) {
      const auto stored = projects_.change(agent.options().cwd, [&](std::vector<Grant>& grants) {
        return grants.push_back(grant), Result<>();
      });
      if (stored) return;
      agent.scope().report(stored.error());
      decision.verdict = Verdict::session;
    }
    auto& state = states_.of(agent);
    const bool is_for_one_call = grant.right == Right::call || grant.right == Right::full_access;
    if (decision.verdict == Verdict::session) {
      state.session.push_back(grant);
      agent.session().append(
          SessionGrant{grant.id, grant.right, grant.target, agent.options().cwd});
    }
    if (decision.verdict == Verdict::once && !is_for_one_call) state.once.push_back(grant);
  }

  ProjectGrants projects_;
  PerAgent<State> states_;
};

Result<std::unique_ptr<Approvals>> apply(Scope& scope, Empty /*config*/) {
  const auto home = rein_home();
  if (!home) return fail(home.error());
  return std::make_unique<ApprovalDesk>(scope, *home / "projects");
}

}  // namespace

Plugin approvals_plugin() { return make_plugin("approvals", &apply); }

}  // namespace rein
