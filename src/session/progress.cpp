#include "session/progress.hpp"

#include <algorithm>
#include <set>

#include "session/audit_events.hpp"
#include "session/code_events.hpp"

namespace rein {
namespace {

bool has_distinct_call_ids(const Message& message) {
  std::set<std::string_view> ids{""};
  return std::ranges::all_of(message.blocks<ToolCallBlock>(),
                             [&](const auto* call) { return ids.insert(call->id).second; });
}

/// Half of a tool call can only enter the history through the events that pair it.
bool is_plain(const MessagePtr& message) {
  return message && message->role == Role::user &&
         message->blocks<TextBlock>().size() + message->blocks<ImageBlock>().size() ==
             message->content.size();
}

bool is_reply(const Message& message) {
  return message.role == Role::assistant && message.blocks<ToolResultBlock>().empty() &&
         has_distinct_call_ids(message);
}

bool answers(const Message& message, const std::string& call_id) {
  const auto results = message.blocks<ToolResultBlock>();
  return message.role == Role::user && message.content.size() == 1 && results.size() == 1 &&
         results.front()->call_id == call_id;
}

}  // namespace

void Tally::describe(Fields<Tally>& fields) {
  fields.required("steps", &Tally::steps);
  fields.required("usage", &Tally::usage);
  fields.required("busyMs", &Tally::busy_ms);
}

std::int64_t BusyTime::added_by(const Event& event) {
  if (event.type() == TurnStart::kType) time_ = event.time();
  // A repair writes only results that failed, the step's end, and an interrupted turn's end.
  const auto is_live = [&] {
    if (const auto end = event.as<TurnEnd>()) return end->reason.kind != EndKind::interrupted;
    if (const auto result = event.as<ToolResult>())
      return !result->error && !event.is_replacement();
    return std::ranges::contains(
        std::array{AssistantChunk::kType, StepStart::kType, ToolCalled::kType, ChildStep::kType,
                   RetryScheduled::kType, CodeCallStarted::kType, CodeCallEnded::kType},
        event.type());
  };
  if (event.time() <= time_ || !is_live()) return 0;
  return event.time() - std::exchange(time_, event.time());
}

void BusyTime::describe(Fields<BusyTime>& fields) { fields.required("time", &BusyTime::time_); }

std::size_t Progress::called() const {
  const auto first_uncalled = std::ranges::partition_point(
      owed_, [](const Owed& call) { return call.logged_at.has_value(); });
  return static_cast<std::size_t>(first_uncalled - owed_.begin());
}

bool Progress::allows(const Event& event) const {
  if (const auto chunk = event.as<AssistantChunk>()) return is_open(*chunk);
  if (event.is_replacement()) return true;
  if (const auto start = event.as<TurnStart>()) return !in_turn_ && start->turn == turn_ + 1;
  if (const auto end = event.as<TurnEnd>()) return in_turn_ && !in_step_ && end->turn == turn_;
  if (const auto start = event.as<StepStart>())
    return in_turn_ && !in_step_ && *start == StepId{turn_, step_ + 1};
  if (const auto end = event.as<StepEnd>()) return is_open(*end) && owed_.empty();
  if (const auto input = event.as<UserMessage>()) return owed_.empty() && is_plain(input->message);
  if (const auto reply = event.as<AssistantMessage>())
    return is_open(*reply) && owed_.empty() && is_reply(*reply->message);
  if (const auto call = event.as<ToolCalled>())
    return is_open(*call) && called() < owed_.size() && call->call_id == owed_[called()].id;
  if (const auto result = event.as<ToolResult>()) {
    return is_open(*result) && !owed_.empty() && answers(*result->message, owed_.front().id) &&
           (owed_.front().logged_at || result->error);
  }
  return true;
}

Result<> Progress::check(const Event& event) const {
  if (allows(event)) return {};
  return fail("BAD_ORDER", "{} is out of place at turn {}, step {}", event.type(), turn_, step_);
}

void Progress::apply(const Event& event) {
  used_.busy_ms += busy_.added_by(event);
  if (const auto chunk = event.as<AssistantChunk>()) {
    if (const auto* reported = std::get_if<UsageChunk>(&chunk->chunk)) {
      used_.usage += reported->usage;
      context_tokens_ = reported->usage.total();
      reply_tokens_ = reported->usage.output_tokens;
      counted_at_ = event.seq();
    }
  } else if (event.is_replacement()) {
    context_tokens_ = 0;
    ++replacements_;
  } else if (const auto side = event.as<SideUsage>()) {
    used_.usage += side->usage;
  } else if (event.type() == ChildStep::kType) {
    ++used_.steps;
  } else if (event.as<TurnStart>()) {
    ++turn_;
    step_ = 0;
    in_turn_ = true;
  } else if (event.as<TurnEnd>()) {
    in_turn_ = false;
  } else if (event.as<StepStart>()) {
    ++step_;
    ++used_.steps;
    in_step_ = true;
  } else if (event.as<StepEnd>()) {
    in_step_ = false;
  } else {
    apply_to_calls(event);
  }
}

void Progress::apply_to_calls(const Event& event) {
  if (const auto reply = event.as<AssistantMessage>()) {
    for (const auto* call : reply->message->blocks<ToolCallBlock>()) owed_.push_back({call->id});
  } else if (event.as<ToolCalled>()) {
    owed_[called()].logged_at = event.seq();
  } else if (event.as<ToolResult>()) {
    owed_.erase(owed_.begin());
  } else if (const auto asked = event.as<ApprovalAsked>();
             asked && asked->subagent.empty() && called() > 0) {
    // Calls are admitted one by one. Other rights are asked for by a call that is running.
    if (asked->right == Right::call || asked->right == Right::full_access)
      owed_[called() - 1].awaits_approval = !owed_[called() - 1].has_begun;
  } else if (event.type() == CodeCallStarted::kType && called() > 0) {
    owed_[called() - 1].has_begun = true;
  } else if (event.as<ApprovalDecided>()) {
    for (auto& call : owed_) call.awaits_approval = false;
  }
}

void Progress::Owed::describe(Fields<Owed>& fields) {
  fields.required("id", &Owed::id);
  fields.optional("loggedAt", &Owed::logged_at);
  fields.optional("awaitsApproval", &Owed::awaits_approval);
  fields.optional("begun", &Owed::has_begun);
}

void Progress::describe(Fields<Progress>& fields) {
  fields.required("turn", &Progress::turn_);
  fields.required("step", &Progress::step_);
  fields.required("inTurn", &Progress::in_turn_);
  fields.required("inStep", &Progress::in_step_);
  fields.required("owed", &Progress::owed_);
  fields.required("used", &Progress::used_);
  fields.required("busy", &Progress::busy_);
  fields.required("contextTokens", &Progress::context_tokens_);
  fields.required("replyTokens", &Progress::reply_tokens_);
  fields.required("countedAt", &Progress::counted_at_);
  fields.required("replacements", &Progress::replacements_);
}

}  // namespace rein
