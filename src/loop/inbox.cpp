#include "loop/inbox.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace rein {
namespace {

constexpr std::array kLists{InboxList::next_step, InboxList::next_turn};
constexpr const char* kCanceled = "canceled";

}  // namespace

std::vector<MessagePtr> Inbox::splice(InboxSpliced change) {
  if (change.removed_count == 0 && change.inserted.empty()) return {};
  const auto range = std::span(messages(change.target)).subspan(change.start, change.removed_count);
  std::vector<MessagePtr> removed(range.begin(), range.end());
  session_.append(std::move(change));
  return removed;
}

void Inbox::push(InboxList list, MessagePtr message) {
  splice({.target = list, .start = messages(list).size(), .inserted = {std::move(message)}});
}

std::vector<MessagePtr> Inbox::claim(bool first_step) {
  auto claimed = splice(
      {.target = InboxList::next_step, .removed_count = messages(InboxList::next_step).size()});
  if (first_step && has(InboxList::next_turn)) {
    claimed.push_back(splice({.target = InboxList::next_turn, .removed_count = 1}).front());
  }
  return claimed;
}

void Inbox::put_back() {
  splice({.target = InboxList::next_step, .inserted = session_.state().queued().claimed()});
}

bool Inbox::amend(std::string_view message_id, MessagePtr replacement) {
  for (const auto list : kLists) {
    const auto found = std::ranges::find(messages(list), message_id, &Message::id);
    if (found == messages(list).end()) continue;
    InboxSpliced change{.target = list,
                        .start = static_cast<std::size_t>(found - messages(list).begin()),
                        .removed_count = 1,
                        .outcome = kCanceled};
    if (replacement) change.inserted.push_back(std::move(replacement));
    splice(std::move(change));
    return true;
  }
  return false;
}

void Inbox::clear() {
  for (const auto list : kLists) {
    splice({.target = list, .removed_count = messages(list).size(), .outcome = kCanceled});
  }
}

}  // namespace rein
