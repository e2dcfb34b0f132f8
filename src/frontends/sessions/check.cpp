#include "async/clock.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "frontends/sessions/commands.hpp"
#include "session/repair.hpp"

namespace rein {
namespace {

enum class Health : std::uint8_t { ok, torn, repaired, damaged, unreadable };
constexpr auto names_of(Health /*unused*/) {
  return std::array{"ok", "torn", "repaired", "damaged", "unreadable"};
}

struct Finding {
  std::string session_id;
  Health status = Health::ok;
  /// How many are sound.
  Seq events = 0;
  std::string detail;

  static void describe(Fields<Finding>& fields) {
    fields.required("sessionId", &Finding::session_id);
    fields.required("status", &Finding::status);
    fields.required("events", &Finding::events);
    fields.optional("detail", &Finding::detail);
  }
};

/// The model must not take the history that is left for all that happened.
std::vector<Event> ending_of_salvage(const SessionState& state) {
  const auto now = SystemClock().now();
  auto events = turn_closing(state, now, Tail::cut);
  const auto notice = plugin_message(
      kResumeNotices,
      "The record of this session was damaged, and all after this point was lost. Work may have "
      "been done since, so look at the present state before you go on.");
  events.emplace_back(state.next_seq() + std::ssize(events), now, UserMessage{notice}, Placement{});
  return events;
}

/// Reads every event, and trusts no checkpoint.
Task<Result<>> examine(SessionStore& store, Finding& finding, SessionState& state, Stop stop) {
  const auto log = co_await store.open(finding.session_id);
  if (!log) co_return fail(log.error());
  state = SessionState((*log)->header());
  const auto sound = co_await fold_rest(**log, state, std::move(stop));
  finding.events = state.next_seq();
  if (const auto torn = (*log)->torn_bytes(); sound && torn > 0) {
    finding.status = Health::torn;
    finding.detail =
        formatted("Its last write was torn. A resume cuts those {} off.", size_text(torn));
  }
  co_return sound;
}

Task<Result<>> repair(SessionStore& store, Finding& finding, Stop stop) {
  const auto claim = co_await store.claim(finding.session_id);
  if (!claim) co_return fail(claim.error());
  // Again, now that nobody else can change it.
  SessionState state;
  const auto sound = co_await examine(store, finding, state, std::move(stop));
  if (sound || sound.error().code != kLogDamaged) co_return sound;
  const auto original = co_await (*claim)->salvage(state.next_seq(), ending_of_salvage(state));
  co_return original.transform([&](const std::string& path) {
    finding.status = Health::repaired;
    finding.detail = formatted("All that precedes the damage was kept. The original is {}.", path);
  });
}

Task<> explain(SessionStore& store, Error error, Finding& finding) {
  finding.status = error.code == kLogDamaged ? Health::damaged : Health::unreadable;
  finding.detail = std::move(error.message);
  if (const auto loaded = co_await load_session(store, finding.session_id)) {
    finding.detail +=
        formatted(" (It still resumes, from a checkpoint. A repair gives up its last {}.)",
                  counted(static_cast<std::size_t>(loaded->end.seq - finding.events), "event"));
  }
}

Task<Result<ExitCode>> check(Invoked& invoked) {
  auto& store = invoked.service<SessionStore>();
  const auto& stop = invoked.stops.interrupt;
  const auto ids = co_await resolve_sessions(store, invoked.arguments.all("id"));
  if (!ids) co_return fail(ids.error());
  std::size_t damaged = 0;
  for (const auto& id : *ids) {
    Finding finding{id};
    SessionState state;
    auto sound = co_await examine(store, finding, state, stop);
    if (!sound && sound.error().code == kLogDamaged && invoked.arguments.has("--repair"))
      sound = co_await repair(store, finding, stop);
    if (stop.requested()) co_return fail(kAborted, "{}", stop.cause().reason);
    if (!sound) co_await explain(store, sound.error(), finding);
    damaged += sound ? 0U : 1U;
    const auto line =
        formatted("{}  {}  {}  {}", id, name_of(finding.status),
                  counted(static_cast<std::size_t>(finding.events), "event"), finding.detail);
    const auto printed = co_await invoked.print(
        (invoked.wants_json() ? json_text(to_json(finding)) : std::string(trimmed(line))) + '\n');
    if (!printed) co_return fail("OUTPUT", "{}", printed.error().message);
  }
  if (damaged == 0) co_return ExitCode::done;
  co_return fail(kLogDamaged, "{} of {} cannot be read whole.", damaged,
                 counted(ids->size(), "session"));
}

}  // namespace

Subcommand check_command() {
  return {
      "sessions check",
      "Verify their logs",
      &check,
      Setup::services,
      {SessionStore::kService},
      {{"id", Takes::many, "", "The sessions; by default all"},
       {"--repair", Takes::none, "", "Keep all that precedes damage, and the original beside it"},
       kJsonFlag}};
}

}  // namespace rein
