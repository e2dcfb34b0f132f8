#include "frontends/undo/turns.hpp"

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "session/history.hpp"

namespace rein {

Task<Result<ChosenTurns>> choose_turns(const Invoked& invoked, bool by_session) {
  const auto& arguments = invoked.arguments;
  const auto first = arguments.as<int>("--turn");
  if (!first) co_return fail(first.error());
  const bool is_named = arguments.has(kSessionOption.name);
  if (!by_session && !is_named && !*first) co_return ChosenTurns{{invoked.folder}};

  auto& store = invoked.service<SessionStore>();
  const auto id = is_named ? co_await resolve_session(store, arguments.text(kSessionOption.name))
                           : co_await latest_session(store, invoked.folder);
  const auto log = id ? co_await store.open(*id) : fail(id.error());
  if (!log) co_return fail(log.error());
  ChosenTurns chosen{{is_named ? (*log)->header().cwd : invoked.folder}, *id};
  std::vector<std::int64_t> starts;
  std::size_t last_changing = 0;
  const auto take = [&](const std::vector<Event>& page) {
    for (const auto& event : page) {
      if (event.type() == TurnStart::kType) starts.push_back(event.time());
      const auto result = event.as<ToolResult>();
      if (event.type() == FilesChanged::kType ||
          (result && member(result->meta, "changed").is_string()))
        last_changing = starts.size();
      if (const auto resumed = event.as<SessionResumed>(); resumed && is_named)
        chosen.choice.cwd = resumed->cwd;
    }
    return ready(Result<>());
  };
  if (const auto read = co_await for_each_page(**log, take, invoked.stops.interrupt); !read)
    co_return fail(read.error());
  chosen.first_turn = first->value_or(static_cast<int>(starts.size()));
  if (chosen.first_turn < 1 || chosen.first_turn > std::ssize(starts)) {
    co_return fail(kBadConfig,
                   "Session {0} has {1}, and they count from 1. See rein sessions show {0}.", *id,
                   counted(starts.size(), "turn"));
  }
  chosen.changed_files = std::cmp_greater_equal(last_changing, chosen.first_turn);
  chosen.choice.turns.emplace(starts.begin() + chosen.first_turn - 1, starts.end());
  co_return chosen;
}

std::string nothing_found(const ChosenTurns& chosen) {
  if (!chosen.session.empty() && !chosen.changed_files) return "No file was changed.";
  return formatted("No change in {} is on record. {}", chosen.choice.cwd,
                   std::string_view("None is once it has been undone, the folder has moved, or a "
                                    "full store has dropped it."));
}

std::string turns_text(const std::vector<RecordedTurn>& turns) {
  const auto& last = turns.back();
  return formatted("{} {} of session {} ({})",
                   turns.size() > 1 ? formatted("turns {} to", turns.front().turn) : "turn",
                   last.turn, last.session, local_time(last.started_at));
}

}  // namespace rein
