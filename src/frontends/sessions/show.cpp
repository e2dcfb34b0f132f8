#include "api/run_summary.hpp"
#include "base/quantities.hpp"
#include "base/terminal_text.hpp"
#include "base/text.hpp"
#include "frontends/receipt_text.hpp"
#include "frontends/sessions/commands.hpp"
#include "session/audit_events.hpp"
#include "session/context_size.hpp"
#include "session/renderings.hpp"

namespace rein {
namespace {

std::string audit_line(const Event& event) {
  if (const auto asked = event.as<ApprovalAsked>())
    return formatted("asked       {} {}  {}", name_of(asked->right), asked->target, asked->reason);
  if (const auto decided = event.as<ApprovalDecided>())
    return formatted("answered    {}  {}", name_of(decided->verdict), decided->reason);
  if (const auto grant = event.as<SessionGrant>(); grant && grant->revoked)
    return formatted("revoked     {} {}", name_of(grant->right), grant->target);
  if (const auto used = event.as<CredentialUsed>())
    return formatted("credential  {} for {}", used->name, used->request);
  if (const auto started = event.as<SandboxStarted>())
    return formatted("sandbox     {}, writable: {}", started->enforcement,
                     joined(started->writable, ", "));
  if (const auto rewritten = event.as<ToolRewritten>())
    return formatted("rewritten   {} {}", rewritten->call_id, rewritten->arguments);
  const auto access = event.as<AccessDecided>();
  return access ? formatted("{:<11} {} {}  {}", access->allowed ? "allowed" : "denied", access->by,
                            access->target, access->reason)
                : "";
}

std::string audit_text(const Event& event) {
  const auto line = replaced(audit_line(event), "\n", " ⏎ ");
  return line.empty() ? "" : formatted("{}  {}\n", utc_time(event.time()), trimmed(line));
}

Task<Result<ExitCode>> show_context(const Invoked& invoked, std::string id) {
  const auto session = co_await load_session(invoked.service<SessionStore>(), id);
  if (!session) co_return fail(session.error());
  const auto report = ContextReport::of(session->state);
  auto json = to_json(report);
  json.get_object()["sessionId"] = id;
  co_return done_after(
      co_await invoked.print(invoked.wants_json() ? json_text(json) + '\n' : report.text()));
}

Task<Result<ExitCode>> show_receipt(const Invoked& invoked, LogReader& log) {
  const auto summary = co_await RunSummary::of(log);
  if (!summary) co_return fail(summary.error());
  const auto result = summary->result(log.header().id, {});
  const auto why =
      result.detail.empty() ? "" : formatted("  Why: {}\n", inert_line(result.detail, 1000));
  co_return done_after(co_await invoked.print(
      invoked.wants_json() ? json_text(tagged("result", to_json(result))) + '\n'
                           : receipt_text(result) + why));
}

Task<Result<ExitCode>> show(Invoked& invoked) {
  const auto one = invoked.arguments.at_most_one_of({"--audit", "--context", "--receipt"});
  if (!one) co_return fail(one.error());
  auto& store = invoked.service<SessionStore>();
  const auto id = invoked.arguments.has("id")
                      ? co_await resolve_session(store, invoked.arguments.text("id"))
                      : co_await latest_session(store, invoked.folder);
  const auto log = id ? co_await store.open(*id) : fail(id.error());
  if (!log) co_return fail(log.error());
  if (invoked.arguments.has("--receipt")) co_return co_await show_receipt(invoked, **log);
  if (invoked.arguments.has("--context"))
    co_return co_await show_context(invoked, (*log)->header().id);
  const auto text_of = invoked.arguments.has("--audit") ? &audit_text : &plain_text;
  const auto line_of = [&](const Event& event) {
    auto text = text_of(event);
    if (text.empty() || !invoked.wants_json()) return text;
    auto json = event.json();
    json.get_object()["sessionId"] = (*log)->header().id;
    return json_text(json) + '\n';
  };
  co_return done_after(co_await print_events(invoked, **log, line_of));
}

}  // namespace

Subcommand show_command() {
  return {"sessions show",
          "Print one's conversation",
          &show,
          Setup::services,
          {SessionStore::kService},
          {{"id", Takes::one, "",
            "The session's id, or the start of it; by default this folder's latest"},
           {"--audit", Takes::none, "", "Only decisions, refusals and uses of credentials"},
           {"--context", Takes::none, "", "What fills the model's window now"},
           {"--receipt", Takes::none, "", "How its last run ended, with the checks and the cost"},
           kJsonFlag}};
}

}  // namespace rein
