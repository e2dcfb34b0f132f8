#include "plugins/models/replay/rerun.hpp"

#include "plugins/models/replay/comparison.hpp"
#include "plugins/models/replay/offline_adapter.hpp"
#include "plugins/models/replay/recording.hpp"
#include "seams/playback.hpp"
#include "seams/prompt.hpp"
#include "seams/tools.hpp"
#include "session/repair.hpp"

namespace rein {
namespace {

/// A run has these for its goal or its schema, which are not set up again. They are taken as
/// recorded.
constexpr std::array kToolsOfARun{"structured_output", "update_goal"};

/// Wakes the agent. The recorded input takes its place before the step.
MessagePtr cue() { return user_message("(cue)"); }

/// No tool that is run again could give this result.
bool was_cut_short(const ToolResult& result) {
  const auto code = result.error.value_or(ToolResult::Fault{}).code;
  return code.starts_with(kAborted) || code == kNotStarted || code == kOutcomeUnknown;
}

class Rerun {
 public:
  Rerun(const RerunServices& services, LogReader& log, RerunOptions options)
      : services_(services),
        options_(std::move(options)),
        recording_(log),
        comparison_(log.header().cwd, options_.cwd) {}

  Task<Result<RerunReport>> run() {
    co_await advance();
    if (!health_) co_return fail(health_.error());
    if (!next_ || next_->requests.empty())
      co_return fail(kBadConfig,
                     "The session does not begin with a request, so it cannot be run again.");
    const auto& config = next_->requests.front().header->config;
    agent_ =
        services_.agents.create({options_.cwd, {config.provider, config.model, config.effort}});
    const auto hooks = services_.scope.attach("rerun");
    health_ = services_.llm.add(agent_->scope(), agent_->options().model.provider,
                                std::make_unique<RecordedAdapter>(*this));
    listen(*hooks);
    co_await run_turns();
    std::ignore = co_await agent_->dispose();
    co_await hooks->close();
    if (const auto claim = co_await services_.store.claim(agent_->session().id()))
      std::ignore = co_await (*claim)->remove();
    if (options_.stop.requested()) co_return fail(kAborted, "{}", options_.stop.cause().reason);
    co_return health_.transform([this] { return report_; });
  }

 private:
  class RecordedAdapter final : public OfflineAdapter {
   public:
    explicit RecordedAdapter(Rerun& rerun) : rerun_(rerun) {}
    Task<Finish> stream(const Request& request, const ChunkSink& sink, Stop /*stop*/) override {
      return rerun_.reply_to(request, sink);
    }

   private:
    Rerun& rerun_;
  };

  bool is_going() const { return health_ && !report_.difference && !options_.stop.requested(); }
  bool is_ours(const Agent& agent) const { return &agent == agent_.get(); }
  bool turn_has_more() const { return next_ && next_->id.turn == step_.id.turn; }
  void end_turn() const { agent_->cancel({.kind = StopCause::kUser}, Queued::keep); }

  void differ(Difference difference, StepId step) {
    difference.turn = step.turn;
    difference.step = step.step;
    report_.difference = std::move(difference);
  }

  Task<> advance() {
    if (next_) step_ = std::move(*next_);
    auto next = co_await recording_.next();
    if (!next) health_ = fail(next.error());
    next_ = std::move(next).value_or(std::nullopt);
  }

  Task<> run_turns() {
    const StopCallback on_stop(options_.stop.token(), [this] { end_turn(); });
    while (is_going() && next_) {
      const auto expected = next_->id;
      health_ = agent_->send(cue(), Delivery::followup);
      if (const auto durable = co_await agent_->idle(); !durable) health_ = durable;
      if (is_going() && next_ && (next_->id == expected || turn_has_more()))
        differ({.where = "the turn", .recorded = "It took this step.", .now = "It had ended."},
               next_->id);
    }
  }

  void listen(Scope& hooks) {
    hooks.on(kPreStep, std::bind_front(&Rerun::begin_step, this), Phase::last);
    hooks.on(kPlayback, [this](Playback& playback) {
      playback.is_pretence |= is_ours(playback.agent) && !options_.runs_tools;
    });
    // No model is asked, so nothing has to fit a window or a budget.
    hooks.on(kAgentRequest, std::bind_front(&Rerun::choose_model, this), Phase::first);
    hooks.on(kAssemblePrompt, std::bind_front(&Rerun::add_tools_of_the_run, this), Phase::first);
    agent_->scope().on(kSessionEvent, [this](const Logged& logged) {
      if (logged.event.placement() && !logged.event.is_replacement())
        news_.push_back(message_of(logged.event));
    });
    hooks.on(kTurnStopping, [this](const TurnStopping& turn) {
      if (!is_ours(turn.agent)) return ready(Result<>());
      if (turn_has_more() && !next_->inputs.empty())
        return ready(agent_->send(cue(), Delivery::steer));
      // No check is run, and nothing is waited for.
      if (turn.is_final()) end_turn();
      return ready(Result<>());
    });
    for (const auto* event : {&kToolExecute, &kToolPostExecute})
      hooks.on(*event, std::bind_front(&Rerun::give_result, this), Phase::first);
  }

  Task<Result<CallConfig>> choose_model(const StepContext& step, Next<CallConfig> next) const {
    if (!is_ours(root_of(step.agent))) return std::move(next)();
    if (is_ours(step.agent)) return ready<Result<CallConfig>>(agent_->options().model);
    return ready<Result<CallConfig>>(fail("NOT_RECORDED", "A subagent is not run again."));
  }

  Task<Result<Assembly>> add_tools_of_the_run(Agent& agent, Next<Assembly> next) const {
    auto assembly = co_await std::move(next)();
    if (!assembly || !is_ours(agent) || step_.requests.empty()) co_return assembly;
    for (const auto& tool : step_.requests.back().header->tools) {
      if (std::ranges::contains(kToolsOfARun, tool.name) &&
          !std::ranges::contains(assembly->tools, tool.name, &ToolSchema::name))
        assembly->tools.push_back(tool);
    }
    co_return assembly;
  }

  Task<Result<StepEntry>> begin_step(const StepContext& step, Next<StepEntry> next) {
    auto entry = co_await std::move(next)();
    if (!entry || !is_ours(step.agent)) co_return entry;
    if (step.id.step > 1 && !turn_has_more()) {
      if (step_.turn_end == EndKind::completed)
        differ({.where = "the turn", .recorded = "It ended.", .now = "It went on."}, step_.id);
      end_turn();
      co_return entry;
    }
    co_await advance();
    const auto is_played = [this](const MessagePtr& message) {
      return !options_.runs_tools || message->source.kind == "user";
    };
    std::erase_if(entry->messages, is_played);
    for (const auto& input : step_.inputs | std::views::filter(is_played))
      entry->messages.push_back(
          make_message(Role::user, {TextBlock{played(input->text())}}, input->source));
    co_return entry;
  }

  /// Tools that really run must be given the folder that they run in.
  std::string played(const std::string& text) const {
    return options_.runs_tools ? comparison_.relocated(text) : text;
  }

  Task<Finish> reply_to(const Request& request, const ChunkSink& sink) {
    if (!step_.requests.empty()) {
      if (auto found = comparison_.compare({step_.requests.back().header, step_.news},
                                           {request.header, std::exchange(news_, {})}))
        differ(std::move(*found), step_.id);
      if (is_going()) ++report_.matched;
    }
    if (is_going() && step_.reply) {
      auto blocks = step_.reply->message->content;
      for (auto& block : blocks) {
        if (auto* call = std::get_if<ToolCallBlock>(&block))
          call->arguments = played(call->arguments);
      }
      co_await sink(chunks_of(blocks));
      if (!step_.reply->interrupted) co_return Finish{step_.finish.kind};
    }
    end_turn();
    co_return Finish{FinishKind::aborted};
  }

  Task<Result<ToolOutput>> give_result(ToolCall& call, Next<ToolOutput> next) const {
    const auto found = step_.results.find(call.id);
    const bool is_recorded = found != step_.results.end();
    if (!is_ours(call.agent) || call.caller ||
        (options_.runs_tools && !std::ranges::contains(kToolsOfARun, call.name) && is_recorded &&
         !was_cut_short(*found->second)))
      return std::move(next)();
    if (!is_recorded) return ready<Result<ToolOutput>>(fail(kAborted, "The recording ends here."));
    const auto& result = *found->second;
    call.concludes_turn = call.name == kToolsOfARun.front() && !result.error;
    return ready<Result<ToolOutput>>(
        ToolOutput{result.message->blocks<ToolResultBlock>().at(0)->text(),
                   result.error.value_or(ToolResult::Fault{}).code, result.meta});
  }

  const RerunServices& services_;
  RerunOptions options_;
  Recording recording_;
  Comparison comparison_;
  std::shared_ptr<Agent> agent_;
  /// Since the last request.
  std::vector<MessagePtr> news_;
  RecordedStep step_;
  std::optional<RecordedStep> next_;
  RerunReport report_;
  Result<> health_;
};

}  // namespace

Task<Result<RerunReport>> rerun_recording(RerunServices services, LogReader& log,
                                          RerunOptions options) {
  co_return co_await Rerun(services, log, std::move(options)).run();
}

}  // namespace rein
