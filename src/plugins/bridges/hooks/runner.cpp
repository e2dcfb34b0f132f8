#include "plugins/bridges/hooks/runner.hpp"

#include "async/clock.hpp"
#include "async/offload.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "kernel/dispatch.hpp"
#include "seams/bounded_output.hpp"
#include "seams/lasting.hpp"
#include "seams/redaction.hpp"
#include "seams/rule_query.hpp"
#include "seams/view.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestText = 10'000;
constexpr std::size_t kMostRemembered = 200;
constexpr long kMostInBackground = 32;
/// After a signal, rein has ten seconds in all to end.
constexpr Duration kLastWait = std::chrono::seconds(3);

/// A pattern that rules cannot read, such as WebFetch(domain:x), goes by its tool alone.
bool meets_condition(const Hook& hook, const Occasion& occasion) {
  if (hook.condition.empty()) return true;
  if (!occasion.call) return false;
  RuleQuery query{hook.condition, *occasion.call};
  if (hook.condition.contains('(')) emit(occasion.agent.scope(), kRuleQuery, query);
  const Hook by_name{.matcher = hook.condition.substr(0, hook.condition.find('('))};
  return query.fits.value_or(by_name.matches(occasion.names));
}

const char* permission_mode(SandboxMode mode) {
  constexpr std::array kModes{"plan", "default", "bypassPermissions"};
  return kModes.at(std::to_underlying(mode));
}

}  // namespace

HookRunner::HookRunner(Scope& scope, Launcher launcher, std::filesystem::path home, int most_wakes)
    : scope_(scope),
      launcher_(launcher),
      home_(std::move(home)),
      most_wakes_(most_wakes),
      states_(scope) {}

HookRunner::Memory& HookRunner::memory_of(Agent& agent) {
  auto& memory = states_.of(agent).memory;
  if (!memory) memory = lasting<Memory>(agent);
  return *memory;
}

Task<Result<>> HookRunner::refresh(Agent& root) {
  auto copy = sources(root);
  const auto usable = co_await offload([&] { return copy.refresh(home_, root.options().cwd); });
  if (root.scope().is_open()) sources(root) = std::move(copy);
  co_return usable;
}

HookList HookRunner::hooks_for(const Occasion& occasion) {
  HookList found;
  for (const auto& hook : sources(occasion.agent).hooks()) {
    if (hook->event == occasion.event && hook->matches(occasion.names) &&
        meets_condition(*hook, occasion) && std::ranges::none_of(found, [&](const auto& each) {
          return each->does_the_same_as(*hook);
        }))
      found.push_back(hook);
  }
  return found;
}

std::string HookRunner::input_for(HookEvent event, Agent& agent, JsonObject fields) const {
  fields["hook_event_name"] = name_of(event);
  fields["session_id"] = root_of(agent).session().id();
  fields["cwd"] = agent.options().cwd;
  fields["permission_mode"] = permission_mode(launcher_.sandbox.mode_of(agent));
  // The log is not in a form that hooks can read. This they read as a transcript with no lines.
  fields["transcript_path"] = "/dev/null";
  if (agent.options().parent) {
    fields["agent_id"] = agent.session().id();
    fields["agent_type"] = "general-purpose";
  }
  return json_text(fields);
}

Task<HookAnswer> HookRunner::run(HookList hooks, Agent& agent, JsonObject fields, Stop stop) {
  if (hooks.empty() || stop.requested()) co_return {};
  const auto event = hooks.front()->event;
  const auto input = input_for(event, agent, std::move(fields));
  std::vector<HookAnswer> answers(hooks.size());
  TaskGroup running;
  for (const auto& [hook, answer] : std::views::zip(hooks, answers)) {
    if (hook->is_async) start(hook, agent, input);
    if (!hook->is_async) running.spawn(run_one(*hook, agent, input, stop, answer));
  }
  co_await running.drain();
  HookAnswer all;
  for (auto& each : answers) all.add(std::move(each));
  if (all.halt)
    halt_of(agent) =
        with_reason(formatted("A {} hook stopped the agent", name_of(event)), *all.halt);
  co_return all;
}

Task<> HookRunner::run_one(const Hook& hook, Agent& agent, std::string input, Stop stop,
                           HookAnswer& answer) {
  answer = answer_of(
      hook, co_await guarded([&] { return launcher_.run(hook, agent, std::move(input), stop); }));
  answer.each_text([&](std::string& text) {
    text = abridged(without_secrets(root_of(agent), readable(head_of(text, 2 * kLongestText))),
                    kLongestText);
  });
  for (auto& notice : answer.notices) tell(agent, std::move(notice));
}

void HookRunner::announce(const Occasion& occasion, const JsonObject& fields) {
  for (const auto& hook : hooks_for(occasion))
    start(hook, occasion.agent, input_for(occasion.event, occasion.agent, fields));
}

void HookRunner::start(std::shared_ptr<const Hook> hook, Agent& agent, std::string input) {
  const auto& state = states_.of(root_of(agent));
  if (state.closing.stop().requested() || scope_.stop().requested()) return;
  if (state.background.use_count() > kMostInBackground) {
    tell(agent, formatted("The hook `{}` was left out, since {} are running in the background.",
                          hook->label(), kMostInBackground));
    return;
  }
  scope_.spawn(
      run_unawaited(std::move(hook), agent.shared_from_this(), std::move(input), state.background));
}

/// It runs as the root, which waits for it, since a subagent may end first.
Task<> HookRunner::run_unawaited(std::shared_ptr<const Hook> hook, std::shared_ptr<Agent> agent,
                                 std::string input, std::shared_ptr<Condition> ended) {
  auto& root = root_of(*agent);
  StopSource either(states_.of(root).closing.stop());
  const StopCallback on_unload(scope_.stop().token(),
                               [&] { either.request({.kind = StopCause::kDisposed}); });
  HookAnswer answer;
  co_await run_one(*hook, root, std::move(input), either.stop(), answer);
  const bool wakes =
      hook->wakes_agent && answer.blocks() && ++states_.of(root).wakes <= most_wakes_;
  if (answer.blocks()) {
    answer.contexts.push_back(
        with_reason("A hook that ran in the background objects", answer.reason));
    tell(root, answer.contexts.back());
  }
  if (const auto message = message_from_hooks(hook->event, answer.contexts))
    std::ignore = agent->send(message, wakes ? Delivery::steer : Delivery::inject);
  std::exchange(ended, nullptr)->notify();
}

Task<> HookRunner::finish(Agent& root) {
  auto& state = states_.of(root);
  const auto is_quiet = [&state] { return state.background.use_count() == 1; };
  if (!is_quiet() && !co_await state.background->until(is_quiet, Deadline(kLastWait, {}).stop()))
    tell(root, "Hooks that were still running in the background were ended with the session.");
  state.closing.request({.kind = StopCause::kDisposed});
  co_await state.background->until(is_quiet);
}

void HookRunner::note_prompt(Agent& root) {
  states_.of(root).wakes = 0;
  states_.of(root).told.clear();
}

void HookRunner::tell(Agent& agent, std::string text) {
  auto& root = root_of(agent);
  auto& told = states_.of(root).told;
  if (told.size() >= kMostRemembered) told.clear();
  if (told.insert(text).second) root.session().append(UserNotice{std::move(text)});
}

std::string HookRunner::without_secrets(Agent& agent, std::string text) const {
  if (!text.empty()) hide_secrets(agent.session(), launcher_.credentials, text);
  return text;
}

MessagePtr message_from_hooks(HookEvent event, const std::vector<std::string>& texts) {
  if (texts.empty()) return nullptr;
  return plugin_message("hooks", in_tags("hook", formatted("From a {} hook:\n{}", name_of(event),
                                                           joined(texts, "\n\n"))));
}

std::string with_reason(std::string_view opening, std::string_view reason) {
  return reason.empty() ? formatted("{}, and gave no reason.", opening)
                        : formatted("{}: {}", opening, reason);
}

}  // namespace rein
