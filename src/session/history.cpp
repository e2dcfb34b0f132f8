#include "session/history.hpp"

#include "base/ids.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "session/audit_events.hpp"
#include "session/run_events.hpp"
#include "session/view_events.hpp"

namespace rein {
namespace {

/// Like `fold_rest`, but it ends before the first event that `is_end` picks.
Task<Result<>> fold_until(LogReader& reader, SessionState& state,
                          std::function<bool(const Event&)> is_end, Stop stop) {
  while (!stop.requested()) {
    const auto page = co_await reader.next_page();
    if (!page) co_return fail(page.error());
    // A copy is stored whole, so no part of it can have been torn.
    if (page->empty() && state.next_seq() < reader.header().seed_length)
      co_return damaged_log(reader.header().id, state.next_seq(),
                            "the history that it began with is cut short");
    if (page->empty()) co_return {};
    for (const auto& event : *page) {
      if (is_end && is_end(event)) co_return {};
      const auto applied = state.apply(event);
      if (applied) continue;
      if (applied.error().code != kUnknownEvent)
        co_return damaged_log(reader.header().id, state.next_seq(), applied.error().message);
      co_return fail(kUnknownEvent, "Session {} cannot go on here: {}. Upgrade rein.",
                     reader.header().id, applied.error().message);
    }
  }
  co_return fail(kAborted, "{}", stop.cause().reason);
}

struct Seed {
  /// How many events a fork begins with.
  Seq length = 0;
  /// Whether the first turn that is left out began in plan mode.
  bool was_planning = false;
};

Task<Result<Seed>> seed_of(SessionStore& store, const LoadedSession& parent,
                           std::optional<int> turns) {
  const int had = parent.state.progress().position().turn;
  if (turns > had) {
    co_return fail(kBadConfig, "Session {} has only {}.", parent.header.id,
                   counted(static_cast<std::size_t>(had), "turn"));
  }
  if (!turns || turns == had) co_return Seed{parent.state.next_seq()};
  const auto reader = co_await store.open(parent.header.id);
  if (!reader) co_return fail(reader.error());
  SessionState state((*reader)->header());
  // What follows the end of a turn, such as the next one's prompt, is not part of it.
  std::optional<Seq> length;
  const auto is_end = [&](const Event& event) {
    if (!length && !state.progress().in_turn() && state.progress().position().turn == turns)
      length = event.seq();
    return length && event.type() == TurnStart::kType;
  };
  co_return (co_await fold_until(**reader, state, is_end, {})).transform([&] {
    return Seed{length.value_or(state.next_seq()), state.fact<PlanMode>().is_on};
  });
}

/// What the user has laid down for the parent, and holds for a fork wherever that branches off.
std::vector<Event> inheritance(const LoadedSession& parent, Seed seed, std::int64_t time) {
  std::vector<Event> events;
  const auto add = [&](auto data) {
    events.emplace_back(seed.length + std::ssize(events), time, std::move(data));
  };
  const auto& state = parent.state;
  // The checks of a seed never count, since it may have come from a file. The parent's own do.
  for (auto& checks : state.facts<ChecksFixed>(parent.header.seed_length)) add(std::move(checks));
  if (seed.length == state.next_seq()) return events;
  if (seed.was_planning || state.fact<PlanMode>().is_on) add(PlanMode{.is_on = true});
  for (auto& pins : state.facts<Pinned>()) add(std::move(pins));
  for (auto& permissions : state.facts<PermissionsChanged>()) {
    permissions.allow.clear();
    add(std::move(permissions));
  }
  return events;
}

Task<Result<>> copy_and_add(LogReader& from, SessionStore& to, SessionHeader header, Seq count,
                            std::vector<Event> ending, Stop stop) {
  SessionState state(header);
  const auto writer = to.create(std::move(header), count + std::ssize(ending));
  do {
    if (stop.requested()) co_return fail(kAborted, "{}", stop.cause().reason);
    auto page = count > 0 ? co_await from.next_page() : std::vector<Event>();
    if (!page) co_return fail(page.error());
    if (page->empty() && count > 0)
      co_return fail(kStorageFailed, "The log shrank while it was being copied. Try again.");
    std::erase_if(*page, [&](const Event& event) { return event.seq() >= count; });
    if (state.next_seq() + std::ssize(*page) == count) page->append_range(ending);
    for (const auto& event : *page) {
      if (const auto applied = state.apply(event); !applied)
        co_return damaged_log(from.header().id, state.next_seq(), applied.error().message);
    }
    if (auto written = co_await writer->write(std::move(*page)); !written) co_return written;
  } while (state.next_seq() < count);
  if (count >= kEventsWorthACheckpoint) co_await writer->keep_checkpoint(std::move(state));
  co_return {};
}

}  // namespace

Task<Result<std::string>> resolve_session(SessionStore& store, std::string name) {
  constexpr std::size_t kMostNamed = 5;
  name = std::string(trimmed(name));
  if (name.empty())
    co_return fail(kBadConfig, "The session's id is empty. See rein sessions list.");
  auto found = co_await store.list({.id_prefix = name});
  if (found && found->empty()) found = co_await store.list({.id_prefix = lowered(name)});
  if (!found) co_return fail(found.error());
  if (std::ranges::contains(*found, name, &StoredSession::id)) co_return name;
  if (found->size() == 1) co_return found->front().id;
  if (found->empty()) {
    // The store may know more of why it has none.
    const auto opened = co_await store.open(name);
    co_return opened ? Result<std::string>(name) : fail(kBadConfig, "{}", opened.error().message);
  }
  std::vector<std::string> ids;
  for (const auto& session : *found | std::views::take(kMostNamed)) ids.push_back(session.id);
  co_return fail(kBadConfig, "{} sessions begin with \"{}\", such as {}. Give more of the id.",
                 found->size(), name, joined(ids, ", "));
}

Task<Result<std::string>> latest_session(SessionStore& store, std::string cwd) {
  const auto found = co_await store.list({.cwd = cwd});
  if (!found) co_return fail(found.error());
  if (!found->empty()) co_return found->front().id;
  co_return fail(
      kBadConfig,
      "No session has run in {}, as far as the store in use knows. If the folder has moved, "
      "find the session in rein sessions list. If the store has changed, see rein sessions move.",
      cwd);
}

Task<Result<>> for_each_page(LogReader& reader, PageSink take, Stop stop) {
  while (!stop.requested()) {
    auto page = co_await reader.next_page();
    if (!page) co_return fail(page.error());
    if (page->empty()) co_return {};
    if (auto taken = co_await take(std::move(*page)); !taken) co_return taken;
  }
  co_return fail(kAborted, "{}", stop.cause().reason);
}

Task<Result<>> fold_rest(LogReader& reader, SessionState& state, Stop stop) {
  return fold_until(reader, state, nullptr, std::move(stop));
}

Task<Result<LoadedSession>> load_session(SessionStore& store, std::string id) {
  const auto opened = co_await store.open(std::move(id));
  if (!opened) co_return fail(opened.error());
  auto& reader = **opened;
  auto state = (co_await reader.skip_to_checkpoint()).value_or(SessionState(reader.header()));
  const auto skipped = state.next_seq();
  if (const auto folded = co_await fold_rest(reader, state); !folded)
    co_return fail(folded.error());
  const auto replayed = state.next_seq() - skipped;
  co_return LoadedSession{reader.header(), std::move(state), reader.position(), reader.torn_bytes(),
                          replayed};
}

Task<Result<ClaimedSession>> claim_session(SessionStore& store, std::string id) {
  auto claim = co_await store.claim(id);
  if (!claim) co_return fail(claim.error());
  co_return (co_await load_session(store, id)).transform([&](LoadedSession loaded) {
    return ClaimedSession{std::move(loaded), std::move(*claim)};
  });
}

Task<Result<>> copy_session(LogReader& from, SessionStore& to, SessionHeader header, Seq count,
                            Stop stop) {
  return copy_and_add(from, to, std::move(header), count, {}, std::move(stop));
}

Task<Result<std::string>> fork_session(SessionStore& store, Fork fork) {
  const auto parent = co_await load_session(store, fork.parent);
  if (!parent) co_return fail(parent.error());
  const auto seed = fork.events ? Seed{*fork.events} : co_await seed_of(store, *parent, fork.turns);
  if (!seed) co_return fail(seed.error());
  const auto reader = co_await store.open(fork.parent);
  if (!reader) co_return fail(reader.error());
  const SessionHeader header{
      .id = random_id(),
      .created_at = fork.time,
      .cwd = parent->state.cwd(),
      .parent = fork.parent,
      .imported_from = parent->state.has_run() ? "" : parent->header.imported_from,
      .seed_length = seed->length,
      .owner = fork.owner};
  auto ending = fork.owner.empty() ? inheritance(*parent, *seed, fork.time) : std::vector<Event>();
  co_return (co_await copy_and_add(**reader, store, header, seed->length, std::move(ending), {}))
      .transform([&] { return header.id; });
}

Task<Result<>> remove_session(SessionStore& store, std::string id) {
  const auto claim = co_await store.claim(id);
  const auto children =
      claim ? co_await store.list({.cwd = SessionHeader::subagents_of(id)}) : fail(claim.error());
  if (!children) co_return fail(children.error());
  for (const auto& child : *children) {
    if (const auto removed = co_await remove_session(store, child.id); !removed) co_return removed;
  }
  co_return co_await (*claim)->remove();
}

Task<Result<std::unique_ptr<LogReader>>> open_near(SessionStore& store, std::string id, Seq seq) {
  auto reader = co_await store.open(id);
  if (!reader || seq == 0) co_return reader;
  const auto checkpoint = co_await (*reader)->skip_to_checkpoint();
  co_return checkpoint && checkpoint->next_seq() > seq ? co_await store.open(id)
                                                       : std::move(reader);
}

}  // namespace rein
