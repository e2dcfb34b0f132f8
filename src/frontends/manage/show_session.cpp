#include <array>
#include <ctime>

#include "base/text.hpp"
#include "frontends/manage/manage.hpp"

namespace rein {
namespace {

std::string audit_line(const Event& event) {
  if (const auto asked = event.as<ApprovalAsked>())
    return formatted("asked       {} {}  {}", name_of(asked->right), asked->target, asked->reason);
  if (const auto decided = event.as<ApprovalDecided>())
    return formatted("answered    {}  {}", name_of(decided->verdict), decided->reason);
  if (const auto used = event.as<CredentialUsed>())
    return formatted("credential  {} for {}", used->name, used->request);
  if (const auto started = event.as<SandboxStarted>())
    return formatted("sandbox     {}, writable: {}", started->enforcement,
                     joined(started->writable, ", "));
  const auto access = event.as<AccessDecided>();
  return access ? formatted("{:<11} {} {}  {}", access->allowed ? "allowed" : "denied", access->by,
                            access->target, access->reason)
                : "";
}

std::string conversation_lines(const Event& event) {
  const auto message = message_of(event);
  if (!message) return "";
  auto text = message->text();
  for (const auto* call : message->blocks<ToolCallBlock>())
    text += formatted("\n{} {}", call->name, call->arguments);
  for (const auto* result : message->blocks<ToolResultBlock>()) text += result->text();
  return formatted("{}\n  {}", message->source.kind, replaced(trimmed(text), "\n", "\n  "));
}

std::string utc_time(std::int64_t milliseconds) {
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace

Task<Result<std::string>> show_session(SessionStore& store, std::string id, bool is_audit,
                                       bool as_json) {
  const auto reader = co_await store.open(id);
  if (!reader) co_return fail(reader.error());
  std::string lines;
  for (;;) {
    const auto page = co_await (*reader)->next_page();
    if (!page) co_return fail(page.error());
    if (page->empty()) co_return lines;
    for (const auto& event : *page) {
      const auto text =
          is_audit ? replaced(audit_line(event), "\n", " ⏎ ") : conversation_lines(event);
      if (text.empty()) continue;
      auto json = as_json ? event.json() : JsonObject();
      json.get_object()["sessionId"] = id;
      lines +=
          (as_json ? json_text(json) : formatted("{}  {}", utc_time(event.time()), trimmed(text))) +
          '\n';
    }
  }
}

}  // namespace rein
