// rein sessions delete, and gc.
#include "async/clock.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "frontends/sessions/commands.hpp"
#include "seams/session_index.hpp"
#include "seams/snapshots.hpp"

namespace rein {
namespace {

/// Nothing stops a deletion for want of a reader.
Task<> say_deleted(const Invoked& invoked, std::string id, bool is_real) {
  std::ignore = co_await invoked.print(
      (invoked.wants_json()
           ? json_text(JsonObject{{"sessionId", id}, {"deleted", is_real}})
           : formatted("{} {}", std::string_view(is_real ? "Deleted" : "Would delete"), id)) +
      '\n');
}

Task<Result<std::int64_t>> tidy_index(const Invoked& invoked) {
  auto* index = invoked.scope->require<SessionIndex>();
  co_return index ? co_await index->tidy() : 0;
}

Task<Result<ExitCode>> delete_sessions(Invoked& invoked) {
  auto& store = invoked.service<SessionStore>();
  const auto ids = co_await resolve_sessions(store, invoked.arguments.all("ID"));
  if (!ids) co_return fail(ids.error());
  auto code = ExitCode::done;
  for (const auto& id : *ids) {
    const auto removed = co_await remove_session(store, id);
    if (removed) co_await say_deleted(invoked, id, true);
    if (!removed) code = report(removed.error());
  }
  co_return (co_await tidy_index(invoked)).transform([&](std::int64_t) { return code; });
}

struct Retention {
  std::int64_t oldest_kept = 0;
  std::int64_t most_bytes = std::numeric_limits<std::int64_t>::max();
};

Result<Retention> retention_of(const Arguments& arguments) {
  Retention retention;
  if (arguments.has("--older-than")) {
    const auto text = arguments.text("--older-than");
    const auto age = parse_duration(text);
    // Elsewhere a bare number is seconds, which here would delete everything.
    if (!age || text.find_first_not_of("0123456789. ") == std::string::npos)
      return fail(kBadConfig,
                  "--older-than takes a time with its unit, up to 365d, such as 30d or 12h.");
    retention.oldest_kept = SystemClock().now() - age->count();
  }
  if (arguments.has("--max-size")) {
    const auto size = parse_size(arguments.text("--max-size"));
    if (!size)
      return fail(kBadConfig, "--max-size takes a size with its unit, such as 500MB or 2GB.");
    retention.most_bytes = *size;
  }
  return retention;
}

Task<Result<ExitCode>> report_disk_use(const Invoked& invoked, std::size_t sessions,
                                       Snapshots::Tidying tidying) {
  auto* snapshots = invoked.scope->require<Snapshots>();
  const std::array uses{co_await invoked.service<SessionStore>().tidy(),
                        co_await tidy_index(invoked),
                        snapshots ? co_await snapshots->tidy(tidying) : 0};
  for (const auto& use : uses) {
    if (!use) co_return fail(use.error());
  }
  const JsonObject json{{"sessionId", nullptr},
                        {"sessions", sessions},
                        {"sessionBytes", *uses[0]},
                        {"indexBytes", *uses[1]},
                        {"snapshotBytes", *uses[2]}};
  co_return done_after(co_await invoked.print(
      invoked.wants_json()
          ? json_text(json) + '\n'
          : formatted("{:>9}  {}\n{:>9}  the search index\n{:>9}  snapshots\n", size_text(*uses[0]),
                      counted(sessions, "session"), size_text(*uses[1]), size_text(*uses[2]))));
}

Task<Result<ExitCode>> collect(Invoked& invoked) {
  auto& store = invoked.service<SessionStore>();
  const bool is_real = !invoked.arguments.has("--dry-run");
  const auto retention = retention_of(invoked.arguments);
  const auto sessions = retention ? co_await store.list({}) : fail(retention.error());
  if (!sessions) co_return fail(sessions.error());
  auto left = sessions->size();
  for (std::int64_t bytes = 0; const auto& session : *sessions) {
    bytes += session.bytes;
    if (session.updated_at >= retention->oldest_kept && bytes <= retention->most_bytes) continue;
    if (invoked.stops.interrupt.requested()) break;
    auto removed = is_real ? co_await remove_session(store, session.id) : Result<>();
    // A subagent may have gone with its owner.
    if (!removed && removed.error().code == kSessionNotFound) removed = {};
    if (!removed && removed.error().code != kSessionInUse) co_return fail(removed.error());
    if (!removed) tell(formatted("Session {} is in use, and stays.", session.id));
    if (removed) co_await say_deleted(invoked, session.id, is_real);
    if (removed && is_real) --left;
  }
  co_return co_await report_disk_use(invoked, left, {is_real, retention->oldest_kept});
}

}  // namespace

Subcommand delete_command() {
  return {"sessions delete",
          "Delete some for good",
          &delete_sessions,
          Setup::services,
          {SessionStore::kService},
          {{"ID", Takes::many, "", "Each session's id, or the start of it"}, kJsonFlag},
          {SessionIndex::kService}};
}

Subcommand gc_command() {
  return {"sessions gc",
          "Show the disk use, and clear up. Sessions go only if a flag says so",
          &collect,
          Setup::services,
          {SessionStore::kService},
          {{"--older-than", Takes::one, "TIME",
            "Delete sessions and snapshots unused for this long, such as 30d"},
           {"--max-size", Takes::one, "SIZE",
            "Delete the oldest sessions until the rest fit, such as 2GB"},
           {"--dry-run", Takes::none, "", "Only say which sessions would go"},
           kJsonFlag},
          {SessionIndex::kService, Snapshots::kService}};
}

}  // namespace rein
