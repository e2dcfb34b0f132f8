#include "plugins/models/replay/recording.hpp"

namespace rein {

Task<Result<std::optional<RecordedStep>>> Recording::next() {
  std::optional<RecordedStep> step;
  for (;;) {
    if (unread_.empty()) {
      const auto page = co_await log_.next_page();
      if (!page) co_return fail(page.error());
      unread_.append_range(*page);
    }
    const auto start = unread_.empty() ? nullptr : unread_.front().as<StepStart>();
    if (unread_.empty() || (start && step)) break;
    const auto event = std::move(unread_.front());
    unread_.pop_front();
    if (const auto applied = state_.apply(event); !applied)
      co_return damaged_log(log_.header().id, event.seq(), applied.error().message);
    note_messages(event);
    if (start) step = {.id = *start};
    is_in_attempt_ = is_in_attempt_ && !start;
    if (step) take(event, *step);
  }
  // A crash can come between the sending of a request and the first chunk of its reply.
  if (step && step->requests.empty() && state_.surface().header() &&
      step->turn_end.value_or(EndKind::interrupted) == EndKind::interrupted)
    add_request(*step);
  co_return step;
}

void Recording::note_messages(const Event& event) {
  if (const auto queued = event.as<InboxSpliced>())
    queued_ids_.insert_range(queued->inserted | std::views::transform(&Message::id));
  if (event.placement() && !event.is_replacement()) news_.push_back(message_of(event));
}

void Recording::add_request(RecordedStep& step) {
  step.requests.push_back(state_.surface().request());
  step.news.append_range(std::exchange(news_, {}));
}

void Recording::take(const Event& event, RecordedStep& step) {
  const auto& surface = state_.surface();
  if (const auto chunk = event.as<AssistantChunk>()) {
    if (!is_in_attempt_ && surface.header()) add_request(step);
    const auto* finish = std::get_if<FinishChunk>(&chunk->chunk);
    is_in_attempt_ = finish == nullptr;
    step.finish = finish ? finish->reason : Finish{.kind = FinishKind::aborted};
    return;
  }
  const bool is_appended = event.placement() && !event.placement()->replaces;
  if (const auto input = event.as<UserMessage>(); input && is_appended) {
    const auto& source = input->message->source;
    if (queued_ids_.erase(input->message->id) > 0 || source.kind == "user" ||
        source.plugin == "hooks")
      step.inputs.push_back(input->message);
  } else if (auto reply = event.as<AssistantMessage>(); reply && is_appended) {
    step.reply = std::move(reply);
  } else if (const auto result = event.as<ToolResult>(); result && is_appended) {
    step.results[result->message->source.call_id] = result;
  } else if (const auto end = event.as<TurnEnd>(); end && !step.turn_end) {
    step.turn_end = end->reason.kind;
  }
}

}  // namespace rein
