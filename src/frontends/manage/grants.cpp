#include "async/clock.hpp"
#include "base/text.hpp"
#include "frontends/manage/commands.hpp"
#include "seams/approvals.hpp"
#include "session/history.hpp"
#include "session/repair.hpp"

namespace rein {
namespace {

constexpr Option kSessionFlag{
    "--session", Takes::one, "ID",
    "The session whose own grants count; by default this folder's latest"};

struct SessionGrants {
  std::string id;
  std::vector<Grant> grants;
};

Task<Result<SessionGrants>> grants_of_session(Invoked& invoked) {
  auto& store = invoked.service<SessionStore>();
  const bool is_named = invoked.arguments.has(kSessionFlag.name);
  const auto id = is_named
                      ? co_await resolve_session(store, invoked.arguments.text(kSessionFlag.name))
                      : co_await latest_session(store, invoked.folder);
  const auto session = id ? co_await load_session(store, *id) : fail(id.error());
  if (session) co_return SessionGrants{*id, session_grants(session->header, session->state)};
  co_return is_named ? Result<SessionGrants>(fail(session.error())) : SessionGrants{};
}

std::string line_for(const Grant& grant, const std::string& session, bool as_json) {
  auto json = to_json(grant);
  if (!session.empty()) json.get_object()["sessionId"] = session;
  if (as_json) return json_text(json) + '\n';
  return formatted("{}  {:<15} {}{}\n", grant.id, name_of(grant.right),
                   replaced(grant.target, "\n", " ⏎ "),
                   session.empty() ? "" : formatted("  (in session {})", session));
}

Task<Result<ExitCode>> list(Invoked& invoked) {
  const auto kept = invoked.service<Approvals>().project_grants(invoked.folder);
  const auto session = kept ? co_await grants_of_session(invoked) : fail(kept.error());
  if (!session) co_return fail(session.error());
  std::string lines;
  for (const auto& grant : *kept) lines += line_for(grant, "", invoked.wants_json());
  for (const auto& grant : session->grants)
    lines += line_for(grant, session->id, invoked.wants_json());
  if (lines.empty() && !invoked.wants_json()) lines = "This project has no grants.\n";
  co_return done_after(co_await invoked.print(lines));
}

Task<Result<>> revoke_in_session(SessionStore& store, std::string id, Grant grant) {
  const auto session = co_await claim_session(store, id);
  const auto writer =
      session ? co_await session->claim->continue_at(session->end, "") : fail(session.error());
  if (!writer) co_return fail(writer.error());
  const auto now = SystemClock().now();
  auto events =
      turn_closing(session->state, now, session->torn_bytes > 0 ? Tail::cut : Tail::whole);
  events.emplace_back(session->end.seq + std::ssize(events), now, grant.revocation());
  co_return co_await (*writer)->write(std::move(events));
}

Task<Result<ExitCode>> revoke(Invoked& invoked) {
  const auto id = invoked.arguments.text("GRANT");
  const auto session = co_await grants_of_session(invoked);
  if (!session) co_return fail(session.error());
  const auto grant = std::ranges::find(session->grants, id, &Grant::id);
  const auto revoked =
      grant == session->grants.end()
          ? invoked.service<Approvals>().revoke(invoked.folder, id)
          : co_await revoke_in_session(invoked.service<SessionStore>(), session->id, *grant);
  co_return done_after(revoked ? co_await invoked.print("Revoked.\n") : revoked);
}

}  // namespace

Subcommand grants_command() {
  return {"grants",
          "List what was approved for this project and its latest session",
          &list,
          Setup::services,
          {Approvals::kService, SessionStore::kService},
          {kSessionFlag, kJsonFlag}};
}

Subcommand revoke_command() {
  return {"grants revoke",
          "Take a grant back",
          &revoke,
          Setup::services,
          {Approvals::kService, SessionStore::kService},
          {{"GRANT", Takes::one, "", "Its id, from rein grants"}, kSessionFlag}};
}

}  // namespace rein
