#include "session/queued_input.hpp"

namespace rein {

Result<> QueuedInput::apply(const Event& event, bool is_in_step) {
  // A step begins with its input. What is not there by then was dropped on purpose.
  if (const auto input = claimed_.empty() ? nullptr : event.as<UserMessage>()) {
    release(*input->message);
  } else if (is_in_step || event.type() == TurnEnd::kType) {
    claimed_.clear();
  }
  const auto splice = event.as<InboxSpliced>();
  if (!splice) return {};
  auto& list = splice->target == InboxList::next_turn ? next_turn_ : next_step_;
  if (splice->start > list.size() || splice->removed_count > list.size() - splice->start)
    return fail("BAD_ORDER", "a splice is outside the inbox");
  const auto first = list.begin() + static_cast<std::ptrdiff_t>(splice->start);
  const auto last = first + static_cast<std::ptrdiff_t>(splice->removed_count);
  if (splice->outcome.empty()) claimed_.insert(claimed_.end(), first, last);
  list.insert_range(list.erase(first, last), splice->inserted);
  for (const auto& message : splice->inserted) release(*message);
  return {};
}

void QueuedInput::release(const Message& message) {
  std::erase_if(claimed_, [&](const MessagePtr& each) { return each->id == message.id; });
}

void QueuedInput::describe(Fields<QueuedInput>& fields) {
  fields.required("nextTurn", &QueuedInput::next_turn_);
  fields.required("nextStep", &QueuedInput::next_step_);
  fields.required("claimed", &QueuedInput::claimed_);
}

}  // namespace rein
