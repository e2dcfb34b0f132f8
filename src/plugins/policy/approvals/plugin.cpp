#include "plugins/policy/approvals/plugin.hpp"

#include "base/environment.hpp"
#include "base/ids.hpp"
#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/policy/approvals/project_grants.hpp"
#include "seams/deputy.hpp"
#include "seams/per_agent.hpp"
#include "seams/sandbox.hpp"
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
      auto& state = states_.of(root_of(outcome.call.agent));
      const bool has_connected = std::exchange(state.has_connected, false);
      std::erase_if(state.once, [&](const Grant& grant) {
        if (grant.right == Right::host && has_connected) return true;
        if (effect == Effect::none || effect == Effect::waits) return false;
        return effect != Effect::reads || grant.right == Right::read;
      });
    });
    scope.on(kToolConnected,
             [this](Agent& agent) { states_.of(root_of(agent)).has_connected = true; });
    scope.on(kAgentCreated, [this](Agent& agent) {
      states_.of(agent).session = session_grants(agent.session().header(), agent.session().state());
    });
  }

  Task<Result<>> ask(Agent& agent, ApprovalAsked question, Stop stop) override {
    auto& root = root_of(agent);
    auto& session = root.session();
    if (const auto settled = co_await ask_deputy(agent, question, stop)) co_return *settled;
    // One question at a time, since its answer may settle the next.
    if (!co_await await_silence(root, stop)) co_return denial({.verdict = Verdict::cancelled});
    if (std::ranges::contains(granted(root, question.right), question.target)) {
      session.append(AccessDecided{true, "grant", question.target, "It was granted earlier."});
      co_return {};
    }
    auto decision = co_await put(agent, question, stop);
    remember(root, decision, {decision.id, question.right, question.target});
    session.append(decision);
    co_return is_yes(decision.verdict) ? co_await session.sync() : denial(decision);
  }

  Task<ApprovalDecided> consult(Agent& agent, ApprovalAsked question, Stop stop) override {
    auto& root = root_of(agent);
    if (!co_await await_silence(root, stop)) co_return {.verdict = Verdict::cancelled};
    auto decision = co_await put(agent, std::move(question), std::move(stop));
    root.session().append(decision);
    co_return decision;
  }

  std::vector<std::string> granted(Agent& agent, Right right) override {
    const auto& state = states_.of(root_of(agent));
    const auto kept = projects_.of(root_of(agent).options().cwd).value_or(std::vector<Grant>());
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
    bool has_connected = false;
    bool is_asking = false;
    Condition answered;
  };

  Task<bool> await_silence(Agent& root, Stop stop) {
    auto& state = states_.of(root);
    return state.answered.until([&state] { return !state.is_asking; }, std::move(stop));
  }

  /// Unset if it is left to the user.
  Task<std::optional<Result<>>> ask_deputy(Agent& agent, ApprovalAsked question, Stop stop) {
    auto& root = root_of(agent);
    if (agent.scope().listeners(&kApprovalDeputy).empty() ||
        std::ranges::contains(granted(root, question.right), question.target))
      co_return std::nullopt;
    auto decision = (co_await dispatch(agent.scope(), kApprovalDeputy, {agent, question, stop},
                                       answer(ApprovalDecided{})))
                        .value_or(ApprovalDecided{});
    const bool is_allowed = decision.verdict == Verdict::once;
    if (!is_allowed && decision.verdict != Verdict::refused) co_return std::nullopt;
    root.session().append(AccessDecided{is_allowed, "hook", question.target, decision.reason});
    if (!is_allowed) co_return Result<>(fail(kDenied, "{}", decision.reason));
    remember(root, decision, {random_id(), question.right, question.target});
    co_return co_await root.session().sync();
  }

  /// Logs the question. The caller logs the answer.
  Task<ApprovalDecided> put(Agent& agent, ApprovalAsked question, Stop stop) {
    auto& root = root_of(agent);
    auto& state = states_.of(root);
    question.id = random_id();
    if (&agent != &root) question.subagent = agent.session().state().title();
    root.session().append(question);
    state.is_asking = true;
    const ApprovalRequest request{root, question, stop};
    if (has_someone_to_ask(root)) emit(root.scope(), kApprovalWaiting, request);
    auto decision =
        (co_await dispatch(root.scope(), kApprovalRequest, request, answer(ApprovalDecided{})))
            .value_or(ApprovalDecided{});
    state.is_asking = false;
    state.answered.notify();
    decision.id = question.id;
    co_return decision;
  }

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
