#include "plugins/context/compaction/plugin.hpp"

#include <cmath>

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "model/tokens.hpp"
#include "model/validity.hpp"
#include "plugins/context/compaction/compaction.hpp"
#include "seams/commands.hpp"
#include "seams/compaction.hpp"
#include "seams/limits.hpp"
#include "seams/per_agent.hpp"
#include "seams/prompt.hpp"
#include "session/context_size.hpp"
#include "session/view_events.hpp"

namespace rein {
namespace {

constexpr std::string_view kPutOff = "COMPACTION_PUT_OFF";
constexpr int kMostOverflows = 3;
/// In this many steps in a row, and then messages leave without one.
constexpr int kMostFailedSummaries = 3;
constexpr std::int64_t kSummaryAllowance = 4096;

struct Config {
  int percent = 70;
  std::int64_t max_tokens = 300'000;

  static void describe(Fields<Config>& fields) {
    fields.optional("percent", &Config::percent, "The part of the window that the input may fill.")
        .range(10, 75);
    fields.optional("maxTokens", &Config::max_tokens, "The most input, however large the window.")
        .at_least(2000);
  }
};

/// Runs it between its two events. It is `kPutOff` if a listener objects and it may wait.
Task<Result<>> run_announced(Compaction& compaction, Compacting news, bool may_wait) {
  const auto& scope = news.agent.scope();
  if (const auto agreed = co_await dispatch(scope, kCompacting, news); !agreed && may_wait)
    co_return fail(kPutOff, "{}", agreed.error().message);
  const auto done = co_await compaction.run();
  if (!done || !compaction.has_changed_view()) co_return done;
  co_return co_await dispatch(scope, kCompacted, Compacted{news, compaction.summary()});
}

class Watermarks {
 public:
  Watermarks(Scope& scope, Config config, Llm& llm) : config_(config), llm_(llm), states_(scope) {
    scope.on(kAssemblePrompt, std::bind_front(&Watermarks::note_assembly, this), Phase::first);
    scope.on(kPreStep, std::bind_front(&Watermarks::await_command, this), Phase::first);
    scope.on(kAgentRequest, std::bind_front(&Watermarks::before_request, this), Phase::first);
    scope.on(kRequestError, std::bind_front(&Watermarks::after_overflow, this));
  }

  Task<Result<CommandOutput>> compact(CommandCall call) {
    auto& agent = call.agent;
    auto& state = states_.of(agent);
    if (const auto idle = need_idle(call); !idle) co_return fail(idle.error());
    if (state.is_busy) co_return fail(kBadConfig, "The history is being compacted already.");
    const auto model = llm_.prepare(agent.scope(), agent.options().model);
    if (!model) co_return fail(model.error());
    if (!agent.session().surface().header())
      co_return CommandOutput{"There is nothing to compact."};
    auto order = order_for(agent, *model);
    order.is_asked_for = true;
    order.focus = std::move(call.arguments);
    StopSource either(call.stop);
    const StopCallback on_dispose(agent.scope().stop().token(),
                                  [&] { either.request({.kind = StopCause::kDisposed}); });
    Compaction compaction(agent, *model->adapter, order, either.stop());
    state.is_busy = true;
    const auto done = co_await guarded(
        [&] { return run_announced(compaction, {agent, true, order.focus, either.stop()}, true); });
    states_.of(agent).is_busy = false;
    idle_.notify();
    if (!done) co_return fail(done.error());
    if (const auto& failure = compaction.failure())
      co_return fail(failure->code, "There is no summary, so the messages stay. {}",
                     failure->message);
    if (!compaction.has_changed_view()) co_return CommandOutput{"There is nothing to compact."};
    co_return CommandOutput{formatted("{} About {} tokens are in view, from {}.",
                                      compaction.account(), grouped(compaction.size()),
                                      grouped(order.size))};
  }

  Task<Result<CommandOutput>> report(CommandCall call) {
    auto text = ContextReport::of(call.agent.session().state()).text();
    if (const auto model = llm_.prepare(call.agent.scope(), call.agent.options().model))
      text += formatted("\nIt is compacted at {} tokens.", grouped(limit_for(call.agent, *model)));
    co_return CommandOutput{std::move(text)};
  }

 private:
  struct State {
    /// Of the running step, until its header is logged.
    std::optional<Assembly> assembly;
    /// What an overflow has shown a window to be less than, by PROVIDER/MODEL.
    std::map<std::string, std::int64_t> windows;
    /// The step that the view was last made ready for, the model, and its overflows so far.
    StepId step;
    std::string model;
    int overflows = 0;
    int failed_summaries = 0;
    bool is_busy = false;
  };

  std::optional<std::int64_t> window_of(Agent& agent, const ResolvedModel& model) {
    const auto& found = states_.of(agent).windows;
    const auto shown = found.find(model.config.name());
    if (shown == found.end()) return model.context_window;
    return std::min(shown->second, model.context_window.value_or(shown->second));
  }

  std::int64_t limit_for(Agent& agent, const ResolvedModel& model) {
    const auto window = window_of(agent, model);
    return window ? std::min(config_.max_tokens, *window * config_.percent / 100)
                  : config_.max_tokens;
  }

  std::shared_ptr<const RequestHeader> header_for(Agent& agent, const CallConfig& config) {
    const auto& last = agent.session().surface().header();
    const auto& assembly = states_.of(agent).assembly;
    if (assembly) return std::make_shared<RequestHeader>(config, assembly->system, assembly->tools);
    return last->config == config
               ? last
               : std::make_shared<RequestHeader>(config, last->system, last->tools);
  }

  std::int64_t size_for(Agent& agent) {
    const auto& state = agent.session().state();
    const auto& assembly = states_.of(agent).assembly;
    if (!assembly || counted_size(state)) return context_size(state);
    return estimate_tokens(std::string_view(assembly->system)) + estimate_tokens(assembly->tools) +
           estimate_tokens(state.surface().nodes());
  }

  CompactionOrder order_for(Agent& agent, const ResolvedModel& model) {
    Allowance allowance{agent, model};
    emit(agent.scope(), kAllowance, allowance);
    auto config = model.config;
    if (allowance.tokens < config.max_tokens.value_or(kSafeAllowance))
      config.max_tokens = allowance.tokens;
    const auto limit = limit_for(agent, model);
    const auto window = window_of(agent, model);
    return {.header = header_for(agent, config),
            .size = size_for(agent),
            .limit = limit,
            .ceiling = window ? std::max(limit, *window - config.max_tokens.value_or(*window / 4))
                              : limit * 2,
            .may_summarise = allowance.tokens >= std::min(kSummaryAllowance, limit / 8),
            .insists = states_.of(agent).failed_summaries + 1 >= kMostFailedSummaries};
  }

  Task<Result<Assembly>> note_assembly(Agent& agent, Next<Assembly> next) {
    auto assembly = co_await std::move(next)();
    const auto& last = agent.session().surface().header();
    auto& kept = states_.of(agent).assembly = std::nullopt;
    if (assembly && (!last || last->system != assembly->system || last->tools != assembly->tools))
      kept = *assembly;
    co_return assembly;
  }

  /// A prompt that comes during /compact waits for it.
  Task<Result<StepEntry>> await_command(const StepContext& step, Next<StepEntry> next) {
    co_await idle_.until([&] { return !states_.of(step.agent).is_busy; });
    co_return co_await std::move(next)();
  }

  Task<Result<CallConfig>> before_request(const StepContext& step, Next<CallConfig> next) {
    auto config = co_await std::move(next)();
    const auto model =
        config.and_then([&](auto& each) { return llm_.prepare(step.agent.scope(), each); });
    auto& state = states_.of(step.agent);
    if (!model || (state.step == step.id && state.model == model->config.name())) co_return config;
    if (state.step != step.id) state.overflows = 0;
    state.step = step.id;
    state.model = model->config.name();
    make_room_for_images(step.agent);
    if (size_for(step.agent) <= limit_for(step.agent, *model)) co_return config;
    const auto size = co_await shrink(step, *model, order_for(step.agent, *model));
    if (!size) co_return fail(size.error());
    const auto window = window_of(step.agent, *model);
    if (!window) co_return config;
    if (*size > *window) co_return too_small(*size, *window);
    if (const auto left = *window - *size; left < model->config.max_tokens)
      config->max_tokens = std::max(left, *window / 32);
    co_return config;
  }

  static std::unexpected<Error> too_small(std::int64_t size, std::int64_t window) {
    return fail(
        kOverflow,
        "The prompt, the tools and the fixed rules take about {} tokens, and the window has "
        "{}. Shorten the instruction files and pins, use --preset minimal, or use a model "
        "with a larger window.",
        grouped(size), grouped(window));
  }

  /// Providers limit them by number and by bytes, whatever their tokens.
  static void make_room_for_images(Agent& agent) {
    auto& session = agent.session();
    if (session.surface().images().empty()) return;
    const auto images = session.state().images_in_use();
    std::size_t bytes = 0;
    for (const auto& image : images) bytes += image.bytes;
    if (images.size() < kMostImages * 3 / 4 && bytes < kMostImageBytes * 3 / 4) return;
    const auto nodes = session.surface().nodes();
    auto end = nodes.size();
    while (end > 0 && nodes[end - 1].message->role == Role::user) --end;
    auto trims = pruning_of(agent, end);
    std::erase_if(trims, [&](auto& each) {
      return nodes[each.position].message->template blocks<ImageBlock>().empty();
    });
    if (trims.empty()) return;
    const auto before = context_size(session.state());
    apply_trims(session, trims);
    session.append(ViewChanged{"compaction",
                               formatted("Took out {}.", counted(trims.size(), "old image")),
                               before, context_size(session.state())});
  }

  /// Gives the new size.
  Task<Result<std::int64_t>> shrink(const StepContext& step, const PreparedCall& model,
                                    CompactionOrder order) {
    const bool may_wait = !order.insists && order.size <= order.ceiling;
    Compaction compaction(step.agent, *model.adapter, std::move(order), step.stop);
    const auto done =
        co_await run_announced(compaction, {step.agent, false, "", step.stop}, may_wait);
    if (!done)
      co_return done.error().code == kPutOff ? Result<std::int64_t>(compaction.size())
                                             : fail(done.error());
    auto& failures = states_.of(step.agent).failed_summaries;
    failures = compaction.failure() ? failures + 1 : 0;
    if (const auto& failure = compaction.failure())
      step.agent.session().append(
          UserNotice{"The summary of earlier messages failed. " + failure->message});
    co_return compaction.size();
  }

  Task<Result<Recovery>> after_overflow(const RequestError& error, Next<Recovery> next) {
    auto& session = error.agent.session();
    auto& state = states_.of(error.agent);
    if (error.failure.code != kOverflow || ++state.overflows > kMostOverflows)
      co_return co_await std::move(next)();
    const auto model = llm_.prepare(error.agent.scope(), session.surface().header()->config);
    if (!model) co_return fail(model.error());
    // Either the count was too low, or the window is smaller than was thought.
    const auto size = std::max(size_for(error.agent), estimate_tokens(session.surface().nodes()));
    // With its window known, the model gets a lower allowance, which may be all that it takes.
    if (model->config.max_tokens < session.surface().header()->config.max_tokens &&
        size <= limit_for(error.agent, *model))
      co_return co_await std::move(next)();
    const auto known = window_of(error.agent, *model);
    const bool shows_window = !known || size * 2 < *known;
    const auto windows = state.windows;
    if (shows_window) state.windows[model->config.name()] = size;
    auto order = order_for(error.agent, *model);
    order.size = std::max(size, window_of(error.agent, *model).value());
    order.insists = true;
    const auto before = session.progress().replacements();
    if (const auto shrunk = co_await shrink(error, *model, std::move(order)); !shrunk)
      co_return fail(shrunk.error());
    if (session.progress().replacements() != before) co_return Recovery::retry;
    state.windows = windows;
    co_return co_await std::move(next)();
  }

  Config config_;
  Llm& llm_;
  PerAgent<State> states_;
  Condition idle_;
};

Result<> apply(Scope& scope, Config config, Llm& llm, Commands& commands) {
  auto* marks = &scope.own<Watermarks>(scope, config, llm);
  return commands
      .add(scope, "compact",
           {"[FOCUS]", "Replace the history with a summary",
            std::bind_front(&Watermarks::compact, marks)})
      .and_then([&] {
        return commands.add(
            scope, "context",
            {"", "Show what fills the window", std::bind_front(&Watermarks::report, marks)});
      });
}

}  // namespace

Plugin compaction_plugin() { return make_plugin("compaction", &apply); }

}  // namespace rein
