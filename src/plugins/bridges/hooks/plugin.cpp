#include "plugins/bridges/hooks/plugin.hpp"

#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/bridges/hooks/call_hooks.hpp"
#include "plugins/bridges/hooks/session_hooks.hpp"
#include "seams/commands.hpp"
#include "seams/playback.hpp"

namespace rein {
namespace {

struct Config : SessionHookLimits {
  bool confines_projects = true;

  static void describe(Fields<Config>& fields) {
    fields.optional("confineProject", &Config::confines_projects,
                    "Run a project's hooks in the sandbox.");
    fields
        .optional<int>("maxStopBlocks", &Config::max_stop_blocks,
                       "How often Stop hooks may keep one turn going.")
        .range(0, 1000);
    fields.optional<Duration>("idleAfter", &Config::idle_after,
                              "The wait before the notification idle_prompt.");
  }
};

/// Until a file has hooks, all that it does is to look for one before each turn.
class Hooks {
 public:
  Hooks(Scope& scope, Config config, Launcher launcher, Approvals& approvals,
        std::filesystem::path home)
      : scope_(scope),
        config_(config),
        approvals_(approvals),
        home_(std::move(home)),
        runner_(scope, launcher, home_, config.max_stop_blocks) {
    // Last, so that a prompt is judged before any other plugin acts on it.
    scope.on(kPreStep, std::bind_front(&Hooks::before_step, this), Phase::last);
    scope.on(kBeforeCommand, std::bind_front(&Hooks::refresh, this), Phase::last);
    // After a reload of this row, what comes next may be a subagent's turn or the session's end.
    scope.on(kAgentCreated, [this](Agent& agent) { listen_if_needed(agent); });
  }

  Task<Result<CommandOutput>> list(CommandCall call) {
    auto text = runner_.sources(call.agent).listing(config_.confines_projects);
    if (text.empty()) {
      text = formatted("There are no hooks. Yours go in {}, and a project's in .rein/hooks.json.",
                       (home_ / "hooks.json").string());
    }
    co_return CommandOutput{std::move(text)};
  }

 private:
  void listen_if_needed(Agent& agent) {
    if (sessions_ || !scope_.is_open() || runner_.sources(agent).hooks().empty()) return;
    sessions_ = &scope_.own<SessionHooks>(scope_, runner_, config_);
    hook_into_calls(scope_, runner_, approvals_);
  }

  Task<Result<>> refresh(Agent& root) {
    Playback playback{root};
    emit(root.scope(), kPlayback, playback);
    if (playback.is_pretence) co_return {};
    const auto usable = co_await runner_.refresh(root);
    listen_if_needed(root);
    co_return usable;
  }

  Task<Result<StepEntry>> before_step(const StepContext& step, Next<StepEntry> next) {
    auto& agent = step.agent;
    if (step.id.step == 1 && !agent.options().parent) {
      if (const auto usable = co_await refresh(agent); !usable) co_return fail(usable.error());
      for (auto& news : runner_.sources(agent).take_news())
        agent.session().append(UserNotice{std::move(news)});
    }
    auto entry = co_await std::move(next)();
    if (!entry || !sessions_) co_return entry;
    co_return co_await sessions_->admit(step, std::move(*entry));
  }

  Scope& scope_;
  Config config_;
  Approvals& approvals_;
  std::filesystem::path home_;
  HookRunner runner_;
  SessionHooks* sessions_ = nullptr;
};

Result<> apply(Scope& scope, Config config, Subprocess& subprocess, Sandbox& sandbox, Http& http,
               Credentials& credentials, Approvals& approvals, Commands& commands) {
  const auto home = rein_home();
  if (!home) return fail(home.error());
  const Launcher launcher{subprocess, sandbox, http, credentials, config.confines_projects};
  auto& hooks = scope.own<Hooks>(scope, config, launcher, approvals, *home);
  return commands.add(scope, "hooks",
                      {"", "List the hooks", std::bind_front(&Hooks::list, &hooks)});
}

}  // namespace

Plugin hooks_plugin() { return make_plugin("hooks", &apply); }

}  // namespace rein
