#include "session/repair.hpp"

namespace rein {
namespace {

ToolResult missing_result(StepId step, const std::string& call_id, bool may_have_run) {
  const auto* text =
      may_have_run
          ? "Error: The session was interrupted during this call, so its outcome is unknown: it "
            "may have done none, some or all of its work. Look at the present state before you "
            "repeat it."
          : "Error: The session was interrupted before this call started, so it did nothing. "
            "Repeat it if it is still needed.";
  return {step, result_message(call_id, text, true),
          ToolResult::Fault{std::string(may_have_run ? kOutcomeUnknown : kNotStarted)}};
}

}  // namespace

std::vector<Event> step_closing(const SessionState& state, std::int64_t time, Tail tail) {
  const auto& progress = state.progress();
  auto seq = state.next_seq();
  std::vector<Event> events;
  for (const auto& call : progress.owed()) {
    const bool may_have_run = tail == Tail::cut || (call.logged_at && !call.awaits_approval);
    Placement placement;
    if (call.logged_at) placement.sources = {*call.logged_at};
    events.emplace_back(seq++, time, missing_result(progress.position(), call.id, may_have_run),
                        std::move(placement));
  }
  if (progress.in_step()) events.emplace_back(seq, time, StepEnd{progress.position()});
  return events;
}

std::vector<Event> turn_closing(const SessionState& state, std::int64_t time, Tail tail) {
  if (!state.progress().in_turn()) return {};
  auto events = step_closing(state, time, tail);
  const auto add = [&](auto data) {
    events.emplace_back(state.next_seq() + std::ssize(events), time, std::move(data));
  };
  if (const auto& claimed = state.queued().claimed(); !claimed.empty())
    add(InboxSpliced{.target = InboxList::next_step, .inserted = claimed});
  add(TurnEnd{state.progress().position().turn, {EndKind::interrupted}});
  return events;
}

}  // namespace rein
