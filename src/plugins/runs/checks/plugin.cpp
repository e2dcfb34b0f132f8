#include "plugins/runs/checks/plugin.hpp"

#include "base/text.hpp"
#include "kernel/registry.hpp"
#include "plugins/runs/checks/bench.hpp"
#include "plugins/runs/checks/digest.hpp"
#include "seams/commands.hpp"
#include "seams/per_agent.hpp"
#include "seams/sandbox.hpp"
#include "seams/view.hpp"

namespace rein {
namespace {

constexpr const char* kName = "checks";

struct Config {
  std::vector<std::string> commands;
  std::vector<Json> checks;
  std::vector<std::string> protect;
  int repairs = 3;
  bool between_rounds = false;
  bool is_shown = true;

  static void describe(Fields<Config>& fields) {
    fields.optional("commands", &Config::commands, "Commands that must exit with 0.");
    fields.optional("checks", &Config::checks, "Checks of any kind.");
    fields.optional("protect", &Config::protect,
                    "Paths that the checks rely on, which may not change.");
    fields.optional("repairs", &Config::repairs, "How often a failure goes back to the model.")
        .at_least(0);
    fields.optional("betweenRounds", &Config::between_rounds, "Also run them after each round.");
    fields.optional("shown", &Config::is_shown, "Whether the model is told of them beforehand.");
  }
};

ChecksFixed fixed_for(Agent& agent) { return agent.session().own_fact<ChecksFixed>(); }

template <class T>
void add_new(std::vector<T>& kept, const std::vector<T>& given) {
  for (const auto& each : given) {
    if (!std::ranges::contains(kept, each)) kept.push_back(each);
  }
}

std::unexpected<Error> unsigned_work() {
  return fail(kBlocked, "The work needs your sign-off. Run /verify at a terminal.");
}

std::string failed_names(const ChecksJudged& verdict) {
  std::vector<std::string> names;
  for (const auto& result : verdict.results) {
    if (!result.has_passed) names.push_back(result.name);
  }
  return joined(names, "; ");
}

class RunChecks final : public Checks {
 public:
  RunChecks(Scope& scope, Config config, CheckBench bench)
      : config_(std::move(config)), bench_(bench), states_(scope) {
    scope.on(kPreStep, std::bind_front(&RunChecks::before_step, this));
    scope.on(kTurnStopping, std::bind_front(&RunChecks::when_done, this), Phase::last);
    scope.on(kAgentClosing, std::bind_front(&RunChecks::note_untouched, this));
    scope.on(kStandingRules, std::bind_front(&RunChecks::announce, this));
    scope.on(kProtectedPaths, [](ProtectedPaths& paths) {
      const auto fixed = fixed_for(root_of(paths.agent));
      paths.all.append_range(std::views::keys(fixed.digests));
    });
  }

  Result<> add_kind(Scope& scope, std::string key, CheckKind kind) override {
    return kinds_.add(scope, std::move(key), std::make_unique<CheckKind>(std::move(kind)));
  }

  Task<Result<>> fix(Agent& agent) override {
    if (agent.options().parent || states_.of(agent).is_fixed) co_return {};
    const auto kept = fixed_for(agent);
    auto fixed = kept;
    add_new(fixed.commands, config_.commands);
    add_new(fixed.checks, config_.checks);
    if (const auto valid = parse(agent, fixed); !valid) co_return fail(valid.error());
    const auto done = co_await protect(agent, fixed);
    states_.of(agent).is_fixed = done.has_value();
    // A turn that fails here can be resumed, and must have its checks then.
    if (fixed != kept && (done || agent.status() != Status::idle))
      agent.session().append(std::move(fixed));
    co_return done;
  }

  bool has_any(Agent& agent) const override {
    const auto fixed = fixed_for(agent);
    return !is_read_only(agent) && !(fixed.all().empty() && fixed.digests.empty());
  }
  bool runs_between_rounds() const override { return config_.between_rounds; }

  Task<Result<ChecksJudged>> judge(Agent& agent, Stop stop, Judge up_to) override {
    auto fixed = fixed_for(agent);
    // Holds the plugins of the kinds.
    const auto kinds = kinds_.visible(agent.scope());
    auto checks = parse(agent, fixed);
    if (!checks) co_return fail(checks.error());
    const auto skipped =
        std::erase_if(*checks, [&](const Check& each) { return each.judge > up_to; });
    const auto turn = agent.session().progress().position().turn;
    auto verdict =
        co_await bench_.run_all(agent, std::move(*checks), std::move(fixed), std::move(stop));
    if (!verdict) co_return verdict;
    if (agent.session().progress().position().turn != turn)
      co_return fail(
          kAborted, "The agent went on while the checks ran, so they say nothing. Run them again.");
    verdict->is_verified = verdict->is_verified && skipped == 0;
    agent.session().append(*verdict);
    co_return verdict;
  }

  std::string evidence_of(const ChecksJudged& verdict) const override {
    std::string text =
        "The work is not done: rein ran the checks, and these failed. Mend the cause, and do not "
        "weaken them.";
    for (const auto& result : verdict.results) {
      if (result.has_passed) continue;
      text += formatted("\n\n{}{}\n{}", result.name,
                        result.exit_code ? formatted(" (exit code {})", *result.exit_code) : "",
                        trimmed(result.output));
    }
    return in_tags("checks", text);
  }

  Task<Result<CommandOutput>> command(CommandCall call) {
    auto& agent = call.agent;
    if (const auto idle = need_idle(call); !idle) co_return fail(idle.error());
    if (const auto word = lowered(call.arguments); word == "clear" || word == "off") {
      agent.session().append(ChecksFixed{});
      states_.of(agent) = {.is_fixed = true};
      co_return CommandOutput{
          "The session has no checks now. A later run adds those of its settings."};
    }
    if (const auto ready = co_await fix(agent); !ready) co_return fail(ready.error());
    auto fixed = fixed_for(agent);
    if (!call.arguments.empty()) {
      add_new(fixed.commands, {call.arguments});
      agent.session().append(std::move(fixed));
      co_return CommandOutput{"That must now pass too."};
    }
    if (fixed.all().empty() && fixed.digests.empty())
      co_return fail(kBadConfig, "The session has no checks. Add one with /verify COMMAND.");
    const auto verdict = co_await judge(agent, call.stop, Judge::person);
    if (!verdict) co_return fail(verdict.error());
    if (verdict->needs_user) co_return unsigned_work();
    if (!verdict->have_all_passed())
      co_return fail(kChecksFailed, "These checks failed: {}", failed_names(*verdict));
    if (fixed.all().empty()) co_return CommandOutput{"The protected files are unchanged."};
    co_return CommandOutput{verdict->is_verified ? "Verified: all checks passed."
                                                 : "The evaluator found no fault."};
  }

 private:
  struct State {
    bool is_fixed = false;
    /// The protected paths as this run found them, without any that the agent may have changed.
    Digests found;
    int turn = 0;
    int repairs = 0;
  };

  Result<std::vector<Check>> parse(Agent& agent, const ChecksFixed& fixed) const {
    const auto kinds = kinds_.visible(agent.scope());
    std::vector<Check> checks;
    for (const auto& given : fixed.all()) {
      const auto entry = given.is_string() ? JsonObject{{"command", given}} : given;
      const auto kind = std::ranges::find_if(
          kinds, [&](auto& each) { return !member(entry, each.name).is_null(); });
      if (kind == kinds.end())
        return fail(kBadConfig, "The check {} needs one of the keys {}.", json_text(entry),
                    joined(kinds_.names(agent.scope()), ", "));
      // A command that is only white space would always pass.
      auto check = trimmed(text_of(member(entry, kind->name))).empty()
                       ? std::unexpected(FieldError{kind->name, "must be text, and not empty."})
                       : (*kind->value)(entry);
      if (!check)
        return fail(kBadConfig, "In the check {}, {}", json_text(entry), check.error().message());
      checks.push_back(std::move(*check));
    }
    return checks;
  }

  /// A path that is given again takes its new state only if the change cannot be the agent's.
  Task<Result<>> protect(Agent& agent, ChecksFixed& fixed) {
    const auto& cwd = agent.options().cwd;
    const auto untouched = std::exchange(fixed.untouched, {});
    auto found = co_await digests_now(cwd, fixed.digests);
    std::erase_if(found, [&](const auto& each) {
      return each.second != fixed.digests.at(each.first) &&
             !std::ranges::contains(untouched, each.first);
    });
    const auto given = co_await digests_with_targets(cwd, config_.protect);
    Result<> done;
    for (const auto& [path, digest] : given) {
      const bool is_new = !fixed.digests.contains(path);
      if (is_new && digest.empty() && std::ranges::contains(config_.protect, path)) {
        done = fail(kBadConfig, "{} is to be protected, and does not exist.",
                    (std::filesystem::path(cwd) / path).string());
      } else if (is_new || found.contains(path)) {
        if (!is_new && digest != fixed.digests[path])
          agent.session().append(
              UserNotice{path + " has changed since the last run, and is protected as it is now."});
        found[path] = fixed.digests[path] = digest;
      }
    }
    states_.of(agent).found = std::move(found);
    co_return done;
  }

  Task<Result<>> note_untouched(Agent& agent) {
    const auto found = std::exchange(states_.of(agent).found, {});
    if (found.empty()) co_return {};
    const auto now = co_await digests_now(agent.options().cwd, found);
    auto fixed = fixed_for(agent);
    fixed.untouched.clear();
    for (const auto& [path, digest] : now) {
      if (digest == found.at(path) && fixed.digests.contains(path)) fixed.untouched.push_back(path);
    }
    if (!fixed.untouched.empty()) agent.session().append(std::move(fixed));
    co_return {};
  }

  Task<Result<StepEntry>> before_step(const StepContext& step, Next<StepEntry> next) {
    if (const auto fixed = co_await fix(step.agent); !fixed) co_return fail(fixed.error());
    co_return co_await std::move(next)();
  }

  void announce(FixedRules& rules) {
    const auto fixed = fixed_for(rules.agent);
    std::vector<std::string> lines;
    for (const auto& check : config_.is_shown
                                 ? parse(rules.agent, fixed).value_or(std::vector<Check>())
                                 : std::vector<Check>())
      lines.push_back("When you are done, rein checks: " + check.name);
    for (const auto& path : std::views::keys(fixed.digests))
      lines.push_back("You may not change: " + path);
    if (!lines.empty()) rules.add("checks", "checks", "", joined(lines, "\n"));
  }

  /// A goal runs them itself, when it is claimed.
  Task<Result<>> when_done(const TurnStopping& turn) {
    auto& agent = turn.agent;
    if (turn.kind != EndKind::completed || !turn.is_final() || !has_any(agent) ||
        agent.session().own_fact<Pursuit>().phase == PursuitPhase::active)
      co_return {};
    const auto verdict = co_await judge(agent, turn.stop, Judge::person);
    if (!verdict) co_return fail(verdict.error());
    if (verdict->have_all_passed()) co_return {};
    if (verdict->needs_user) co_return unsigned_work();
    auto& state = states_.of(agent);
    if (std::exchange(state.turn, turn.id.turn) != turn.id.turn) state.repairs = 0;
    if (state.repairs == config_.repairs) {
      co_return fail(
          kChecksFailed, "The model says that it is done, but after {} these checks fail: {}.",
          counted(static_cast<std::size_t>(state.repairs), "repair"), failed_names(*verdict));
    }
    ++state.repairs;
    co_return agent.send(plugin_message(kName, evidence_of(*verdict)), Delivery::steer);
  }

  Config config_;
  CheckBench bench_;
  Registry<CheckKind> kinds_{"kind of check"};
  PerAgent<State> states_;
};

Result<std::unique_ptr<Checks>> apply(Scope& scope, Config config, Sandbox& sandbox, Shell& shell,
                                      Credentials& credentials, Commands& commands) {
  auto checks = std::make_unique<RunChecks>(scope, std::move(config),
                                            CheckBench{sandbox, shell, credentials});
  return commands
      .add(scope, "verify",
           {"[COMMAND | clear]", "Run the checks, add one, or drop them all",
            std::bind_front(&RunChecks::command, checks.get())})
      .transform([&] { return std::unique_ptr<Checks>(std::move(checks)); });
}

}  // namespace

Plugin checks_plugin() { return make_plugin(kName, &apply); }

}  // namespace rein
