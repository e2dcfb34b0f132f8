#include "plugins/bridges/hooks/session_hooks.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "session/view_events.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestNews = 2000;

std::string last_words_of(const Session& session) {
  for (const auto& node : std::views::reverse(session.surface().nodes())) {
    if (node.message->role == Role::assistant) return node.message->text();
  }
  return "";
}

/// Whether the model has results or input to read, whatever else enters.
bool has_unread(const Session& session) {
  const auto nodes = session.surface().nodes();
  return !nodes.empty() && nodes.back().message->role == Role::user;
}

const char* trigger_of(const Compacting& news) { return news.is_asked_for ? "manual" : "auto"; }

}  // namespace

SessionHooks::SessionHooks(Scope& scope, HookRunner& runner, SessionHookLimits limits)
    : runner_(runner), limits_(limits), states_(scope) {
  scope.on(kTurnStopping, std::bind_front(&SessionHooks::before_stop, this));
  scope.on(kCompacting, std::bind_front(&SessionHooks::before_compaction, this));
  scope.on(kCompacted, std::bind_front(&SessionHooks::after_compaction, this));
  scope.on(kAgentClosing, std::bind_front(&SessionHooks::close, this), Phase::last);
  scope.on(kAgentStatus, std::bind_front(&SessionHooks::watch_for_idling, this));
  project<ViewChanged>(scope, [this](Session& session, const ViewChanged& change) {
    if (change.kind != "compaction" && session.header().owner.empty()) cleared_.insert(&session);
  });
  scope.on(kApprovalWaiting, [this](const ApprovalRequest& request) {
    const auto& question = request.question;
    notify(request.agent, "permission_prompt",
           formatted("rein needs you ({}): {}", name_of(question.right), question.target));
  });
}

Task<StepEntry> SessionHooks::admit(const StepContext& step, StepEntry entry) {
  auto& agent = step.agent;
  auto& halt = runner_.halt_of(agent);
  const bool is_first = step.id.step == 1;
  if (is_first) {
    halt.reset();
    states_.of(agent).stop_blocks = 0;
  }
  if (entry.rejection || (is_first && entry.messages.empty())) co_return entry;

  std::vector<MessagePtr> entering;
  if (auto context = co_await start_if_due(step)) entering.push_back(std::move(context));
  std::optional<std::string> refusal;
  bool has_prompt = false;
  for (auto& message : entry.messages) {
    if (message->source.kind != "user" || agent.options().parent || halt) {
      entering.push_back(std::move(message));
    } else if (auto refused = co_await submit(step, std::move(message), entering)) {
      refusal = std::move(refused);
    } else {
      has_prompt = true;
    }
  }
  const bool has_work =
      has_prompt || (!is_first && (!entering.empty() || has_unread(agent.session())));
  if (!halt && (!refusal || has_work)) {
    if (refusal) runner_.tell(agent, *refusal);
    co_return StepEntry{std::move(entering)};
  }
  // A rejection drops the step's input, and nothing was wrong with this part of it.
  for (auto& message : entering) {
    if (!is_first || message->source.kind != "user")
      std::ignore = agent.send(std::move(message), Delivery::inject);
  }
  co_return StepEntry{.rejection = halt ? halt : refusal};
}

/// Adds the prompt, and what hooks have to say with it. Or it gives why they refuse it.
Task<std::optional<std::string>> SessionHooks::submit(const StepContext& step, MessagePtr prompt,
                                                      std::vector<MessagePtr>& entering) {
  constexpr auto kEvent = HookEvent::user_prompt_submit;
  runner_.note_prompt(step.agent);
  const auto answer =
      co_await runner_.fire({kEvent, step.agent}, {{"prompt", prompt->text()}}, step.stop);
  if (answer.blocks() || answer.halt)
    co_return with_reason("A UserPromptSubmit hook refused the prompt", answer.reason);
  entering.push_back(std::move(prompt));
  if (auto context = message_from_hooks(kEvent, answer.contexts))
    entering.push_back(std::move(context));
  co_return std::nullopt;
}

Task<MessagePtr> SessionHooks::start_if_due(const StepContext& step) {
  auto& has_started = runner_.has_started(step.agent);
  if (has_started && !cleared_.contains(&step.agent.session())) co_return nullptr;
  const auto* opening = step.agent.session().opening().steps > 0 ? "resume" : "startup";
  auto context = co_await start(step.agent, has_started ? "clear" : opening, step.stop);
  cleared_.erase(&step.agent.session());
  // What a cancelled step was to be told is lost, so the next one starts again.
  has_started = has_started || !step.stop.requested();
  co_return context;
}

Task<MessagePtr> SessionHooks::start(Agent& agent, std::string source, Stop stop) {
  const bool is_child = agent.options().parent != nullptr;
  const auto event = is_child ? HookEvent::subagent_start : HookEvent::session_start;
  const auto answer = co_await runner_.fire(
      {event, agent, {is_child ? "general-purpose" : source}},
      {{"source", source}, {"model", agent.options().model.name()}}, std::move(stop));
  co_return message_from_hooks(event, answer.contexts);
}

Task<Result<>> SessionHooks::before_stop(const TurnStopping& turn) {
  auto& agent = turn.agent;
  if (!turn.is_final()) co_return {};
  const auto occasion = agent.options().parent
                            ? Occasion{HookEvent::subagent_stop, agent, {"general-purpose"}}
                            : Occasion{HookEvent::stop, agent};
  auto& blocks = states_.of(agent).stop_blocks;
  const auto& halt = runner_.halt_of(agent);
  HookAnswer answer;
  if (!halt) {
    answer = co_await runner_.fire(occasion,
                                   {{"stop_hook_active", blocks > 0},
                                    {"last_assistant_message", last_words_of(agent.session())}},
                                   turn.stop);
  }
  if (halt) runner_.tell(agent, *halt);
  if (halt || !answer.blocks() || turn.stop.requested()) co_return {};
  const auto event = name_of(occasion.event);
  if (++blocks > limits_.max_stop_blocks) {
    runner_.tell(
        agent,
        with_reason(
            formatted("The turn ends although a {} hook still objects, having kept it going {}",
                      event, counted(static_cast<std::size_t>(limits_.max_stop_blocks), "time")),
            answer.reason));
    co_return {};
  }
  runner_.tell(agent,
               with_reason(formatted("A {} hook keeps the agent going", event), answer.reason));
  answer.contexts.push_back(with_reason("It does not accept that you are done", answer.reason));
  co_return agent.send(message_from_hooks(occasion.event, answer.contexts), Delivery::steer);
}

Task<Result<>> SessionHooks::before_compaction(const Compacting& news) {
  const auto answer = co_await runner_.fire(
      {HookEvent::pre_compact, news.agent, {trigger_of(news)}},
      {{"trigger", trigger_of(news)}, {"custom_instructions", news.focus}}, news.stop);
  if (!answer.blocks()) co_return {};
  const auto words = with_reason("A PreCompact hook objects to compacting", answer.reason);
  if (!news.is_asked_for) runner_.tell(news.agent, words);
  co_return fail(kDenied, "{}", words);
}

/// The step's input has entered by now, so what the start has to say goes straight into the log.
Task<Result<>> SessionHooks::after_compaction(const Compacted& news) {
  co_await runner_.fire(
      {HookEvent::post_compact, news.agent, {trigger_of(news)}},
      {{"trigger", trigger_of(news)}, {"compact_summary", news.summary.value_or("")}}, news.stop);
  if (!news.summary || news.agent.options().parent) co_return {};
  if (auto context = co_await start(news.agent, "compact", news.stop);
      context && !news.stop.requested())
    news.agent.session().append(UserMessage{std::move(context)}, Placement{});
  co_return {};
}

Task<Result<>> SessionHooks::close(Agent& agent) {
  if (agent.options().parent) co_return {};
  states_.of(agent).idle.reset();
  cleared_.erase(&agent.session());
  const auto* reason = agent.options().waits_for_work ? "other" : "prompt_input_exit";
  if (runner_.has_started(agent))
    co_await runner_.fire({HookEvent::session_end, agent, {reason}}, {{"reason", reason}}, {});
  co_await runner_.finish(agent);
  co_return {};
}

void SessionHooks::notify(Agent& agent, const std::string& kind, std::string_view message) {
  runner_.announce({HookEvent::notification, agent, {kind}},
                   {{"notification_type", kind},
                    {"title", "rein"},
                    {"message", abridged(message, kLongestNews)}});
}

void SessionHooks::watch_for_idling(Agent& agent) {
  auto& timer = states_.of(agent).idle;
  timer.reset();
  if (agent.status() != Status::idle || agent.options().waits_for_work) return;
  timer.emplace(limits_.idle_after, [this, &agent] {
    notify(agent, "idle_prompt", "rein is waiting for your input.");
  });
}

}  // namespace rein
