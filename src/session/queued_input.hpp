#pragma once

#include <vector>

#include "session/core_events.hpp"

namespace rein {

/// Input that has not reached the model yet: the fold of the inbox's splices.
class QueuedInput {
 public:
  /// Changes nothing if a splice is out of bounds. `is_in_step` is as before the event.
  Result<> apply(const Event& event, bool is_in_step);

  const std::vector<MessagePtr>& list(InboxList which) const {
    return which == InboxList::next_turn ? next_turn_ : next_step_;
  }
  /// Taken for a step, and not yet in the history. After a crash, it has to be queued again.
  const std::vector<MessagePtr>& claimed() const { return claimed_; }

  static void describe(Fields<QueuedInput>& fields);

 private:
  void release(const Message& message);

  std::vector<MessagePtr> next_turn_;
  std::vector<MessagePtr> next_step_;
  std::vector<MessagePtr> claimed_;
};

}  // namespace rein
