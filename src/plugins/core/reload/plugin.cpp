#include "plugins/core/reload/plugin.hpp"

#include <set>

#include "base/environment.hpp"
#include "base/links.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "config/layers.hpp"
#include "kernel/dispatch.hpp"
#include "seams/commands.hpp"
#include "seams/reloading.hpp"
#include "session/audit_events.hpp"
#include "session/run_events.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

/// Whether the row `llm` differs only by what `/model default` saves, which is for new sessions.
bool has_only_new_default(const std::vector<Row>& first, const std::vector<Row>& next) {
  const auto before = std::ranges::find(first, "llm", &Row::id);
  const auto after = std::ranges::find(next, "llm", &Row::id);
  if (before == first.end() || after == next.end()) return false;
  auto expected = before->config;
  for (const std::string key : {"model", "effort"}) {
    const bool is_set = after->config.contains(key);
    if (!origin_of((is_set ? after : before)->origins, "config." + key).contains(kModelFile))
      continue;
    expected.erase(key);
    if (is_set) expected[key] = after->config.at(key);
  }
  return expected == after->config && before->name == after->name && !after->disabled;
}

class LiveReload final : public Reloader {
 public:
  LiveReload(Scope& scope, std::string home) : scope_(scope), home_(std::move(home)) {
    scope.on(kAgentCreated, [this](Agent& agent) {
      agents_.push_back(&agent);
      writable_.insert(agent.options().cwd);
    });
    scope.on(kAgentDisposed, [this](Agent& agent) { std::erase(agents_, &agent); });
    project<SandboxStarted>(scope, [this](Session&, const SandboxStarted& started) {
      writable_.insert_range(started.writable);
    });
  }

  Task<> take_up_edits() override {
    // The first turn follows the start, which has just read the files.
    if (!std::exchange(has_begun_, true) && agents_.size() == 1 &&
        agents_.front()->options().waits_for_work)
      co_return;
    for (const auto& line : co_await reload(false)) {
      if (!told_.contains(line) || line.starts_with(kReloaded)) tell(line);
      telling_.insert(line);
    }
    if (!is_in_a_turn()) told_ = std::exchange(telling_, {});
  }

  Task<Result<CommandOutput>> command(CommandCall /*call*/) {
    if (is_in_a_turn())
      co_return fail(kBadConfig, "An agent is working. Wait for it, or interrupt it.");
    const auto lines = co_await reload(true);
    co_return CommandOutput{lines.empty() ? "All is as the files have it." : joined(lines, "\n")};
  }

 private:
  using Sources = std::map<std::string, Json>;

  static constexpr std::string_view kReloaded = "Reloaded: ";

  bool is_in_a_turn() const {
    return std::ranges::any_of(agents_,
                               [](Agent* agent) { return agent->session().progress().in_turn(); });
  }

  void tell(const std::string& line) const {
    for (auto* agent : agents_) {
      if (!agent->options().parent) agent->session().append(UserNotice{line});
    }
  }

  /// Gives what the user should know.
  Task<std::vector<std::string>> reload(bool is_asked_for) {
    const auto lease = scope_.lease(this);
    co_await done_.until([this] { return !is_reloading_; });
    auto* composer = scope_.find<Composer>();
    if (!lease || !composer || is_in_a_turn()) co_return {};
    is_reloading_ = true;
    news_.clear();
    Refresh refresh{.is_asked_for = is_asked_for, .may_load = [&](const std::string& path) {
                      return is_asked_for || may_load(path);
                    }};
    auto done = co_await guarded([&] { return change_rows(*composer, refresh); });
    if (done) done = co_await dispatch(scope_, kRefresh, refresh);
    if (!done) news_.push_back("The settings stay as they were. " + done.error().message);
    if (!refresh.reloaded.empty())
      news_.push_back(formatted("{}{}.", kReloaded, joined(refresh.reloaded, ", ")));
    is_reloading_ = false;
    done_.notify();
    co_return news_;
  }

  /// What an agent wrote would otherwise give it any right that it liked.
  bool may_load(const std::string& path) {
    const auto places = places_behind(path);
    const auto open = std::ranges::find_if(places, [this](const std::string& place) {
      return !is_within(place, home_) && !is_within_any(place, trusted_) &&
             std::ranges::any_of(writable_, [&](auto& each) { return is_within(place, each); });
    });
    if (open == places.end()) return true;
    news_.push_back(formatted(
        "{} has changed, and the agent can write there. To use it, read it and run /reload.",
        *open));
    return false;
  }

  static bool may_load_all(const Sources& before, const Composition& next, const Refresh& refresh) {
    auto files = before;
    files.insert_range(next.sources);
    const auto held = [](const Sources& sources, const std::string& file) {
      return sources.contains(file) ? sources.at(file) : Json();
    };
    return std::ranges::all_of(std::views::keys(files), [&](const std::string& file) {
      return held(before, file) == held(next.sources, file) || refresh.may_load(file);
    });
  }

  Task<Result<>> change_rows(Composer& composer, Refresh& refresh) {
    if (!sources_) sources_ = composer.first.sources;
    // To read a pipe in the place of one would stop rein for good.
    for (const auto& file : std::views::keys(*sources_)) {
      if (std::error_code error; fs::is_other(file, error))
        co_return fail(kBadConfig, "{} is no longer a file.", file);
    }
    const auto next = composer.compose();
    if (!next) co_return fail(next.error());
    trusted_ = next->trusted;
    for (const auto& warning : next->warnings) {
      if (!std::ranges::contains(composer.first.warnings, warning)) news_.push_back(warning);
    }
    if (!may_load_all(*sources_, *next, refresh)) co_return {};
    std::vector<std::string> needed{"command", "api", "agent-loop", scope_.name()};
    // A goal ends with its plugin.
    if (std::ranges::any_of(agents_, [](Agent* agent) {
          return agent->session().own_fact<Pursuit>().phase == PursuitPhase::active;
        }))
      needed.emplace_back("goals");
    auto change = co_await composer.tree.change(next->rows, composer.catalog, std::move(needed));
    introduce_agents(change.started);
    if (!change.result) co_return change.result;
    sources_ = next->sources;
    refresh.reloaded = change.changed;
    if (has_only_new_default(composer.first.rows, next->rows)) std::erase(change.held, "llm");
    if (!change.held.empty())
      news_.push_back(
          formatted("The session runs on {}, so the change there waits for rein's next start.",
                    joined(change.held, ", ")));
    co_return {};
  }

  /// To a plugin that starts now, each agent is one that has been resumed.
  void introduce_agents(const std::vector<std::shared_ptr<Scope>>& started) const {
    if (started.empty()) return;
    for (auto* agent : std::vector(agents_)) {
      for (const auto& listening : agent->scope().listeners(&kAgentCreated)) {
        if (std::ranges::contains(started, listening.owner, &std::shared_ptr<Scope>::get))
          (*static_cast<Emit<Agent>::Listener*>(listening.listener.get()))(*agent);
      }
    }
  }

  Scope& scope_;
  std::string home_;
  /// Parents first.
  std::vector<Agent*> agents_;
  std::set<std::string> writable_;
  std::vector<std::string> trusted_;
  std::optional<Sources> sources_;
  std::vector<std::string> news_;
  /// What was last said, so that a problem that lasts is told once.
  std::set<std::string> told_;
  std::set<std::string> telling_;
  bool has_begun_ = false;
  bool is_reloading_ = false;
  Condition done_;
};

Task<Result<CommandOutput>> list_plugins(CommandCall call) {
  std::vector<PluginState> plugins;
  emit(call.agent.scope(), kListPlugins, plugins);
  co_return CommandOutput{
      plugins.empty()
          ? kNoPlugins
          : joined({std::from_range, plugins | std::views::transform(&PluginState::text)}, "\n")};
}

Result<std::unique_ptr<Reloader>> apply(Scope& scope, Empty /*config*/, Commands& commands) {
  const auto home = rein_home();
  if (!home) return fail(home.error());
  auto reload = std::make_unique<LiveReload>(scope, real_path(*home));
  return commands
      .add_all(scope,
               {{"reload",
                 {"", "Take up edits to settings and plugins, also where the agent can write",
                  std::bind_front(&LiveReload::command, reload.get())}},
                {"plugins", {"", "List the plugins that are not built in", list_plugins}}})
      .transform([&] { return std::unique_ptr<Reloader>(std::move(reload)); });
}

}  // namespace

Plugin live_reload_plugin() { return make_plugin("live-reload", &apply); }

}  // namespace rein
