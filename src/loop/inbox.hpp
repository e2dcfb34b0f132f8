#pragma once

#include <string_view>
#include <vector>

#include "session/core_events.hpp"
#include "session/session.hpp"

namespace rein {

/// Changes the input that has not reached the model yet. Each change is logged as a splice.
class Inbox {
 public:
  explicit Inbox(Session& session) : session_(session) {}

  bool has(InboxList list) const { return !messages(list).empty(); }
  void push(InboxList list, MessagePtr message);
  /// Takes all that waits for a step and, for a turn's first step, the oldest follow-up.
  std::vector<MessagePtr> claim(bool first_step);
  /// Returns what was claimed for a step that will not run.
  void put_back();
  /// Replaces the message, or removes it if `replacement` is null. False if it is not here.
  bool amend(std::string_view message_id, MessagePtr replacement);
  void clear();

 private:
  const std::vector<MessagePtr>& messages(InboxList list) const {
    return session_.state().queued().list(list);
  }
  /// Returns what it removed.
  std::vector<MessagePtr> splice(InboxSpliced change);

  Session& session_;
};

}  // namespace rein
