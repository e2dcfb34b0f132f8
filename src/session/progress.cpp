#include "session/progress.hpp"

#include <set>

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
         message->blocks<TextBlock>().size() == message->content.size();
}

bool is_replacement(const Event& event) { return event.placement() && event.placement()->replaces; }

}  // namespace

bool Progress::allows(const Event& event) const {
  if (const auto chunk = event.as<AssistantChunk>()) return is_open(*chunk);
  if (is_replacement(event)) return true;
  if (const auto start = event.as<TurnStart>()) {
    return !in_turn_ && start->turn == position_.turn + 1;
  }
  if (const auto end = event.as<TurnEnd>()) {
    return in_turn_ && !in_step_ && end->turn == position_.turn;
  }
  if (const auto start = event.as<StepStart>()) {
    return in_turn_ && !in_step_ && *start == StepId{position_.turn, position_.step + 1};
  }
  if (const auto end = event.as<StepEnd>()) return is_open(*end) && owed_.empty();
  if (const auto input = event.as<UserMessage>()) return owed_.empty() && is_plain(input->message);
  if (const auto reply = event.as<AssistantMessage>()) {
    return is_open(*reply) && owed_.empty() && has_distinct_call_ids(*reply->message);
  }
  if (const auto call = event.as<ToolCalled>()) {
    return is_open(*call) && called_ < owed_.size() && call->call_id == owed_[called_];
  }
  if (const auto result = event.as<ToolResult>()) {
    return is_open(*result) && called_ > 0 && result->message->source.call_id == owed_.front();
  }
  return true;
}

Result<> Progress::check(const Event& event) const {
  if (allows(event)) return {};
  return fail("BAD_ORDER", "{} is out of place at turn {}, step {}", event.type(), position_.turn,
              position_.step);
}

void Progress::apply(const Event& event) {
  if (const auto chunk = event.as<AssistantChunk>()) {
    if (const auto* reported = std::get_if<UsageChunk>(&chunk->chunk)) {
      usage_ += reported->usage;
      context_tokens_ = reported->usage.total();
    }
  } else if (is_replacement(event)) {
    context_tokens_ = 0;
  } else if (event.type() == TurnStart::kType) {
    position_ = {.turn = position_.turn + 1, .step = 0};
    in_turn_ = true;
  } else if (event.type() == TurnEnd::kType) {
    in_turn_ = false;
  } else if (event.type() == StepStart::kType) {
    ++position_.step;
    ++steps_;
    in_step_ = true;
  } else if (event.type() == StepEnd::kType) {
    in_step_ = false;
  } else if (const auto reply = event.as<AssistantMessage>()) {
    for (const auto* call : reply->message->blocks<ToolCallBlock>()) owed_.push_back(call->id);
  } else if (event.type() == ToolCalled::kType) {
    ++called_;
  } else if (event.type() == ToolResult::kType) {
    owed_.pop_front();
    --called_;
  }
}

}  // namespace rein
