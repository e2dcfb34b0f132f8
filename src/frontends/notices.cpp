#include "frontends/notices.hpp"

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "session/code_events.hpp"
#include "session/run_events.hpp"
#include "session/usage_text.hpp"
#include "session/view_events.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestName = 160;

}  // namespace

std::optional<Notice> notice_of(const Event& event) {
  if (const auto access = event.as<AccessDecided>(); access && !access->allowed &&
                                                     access->by != "rule" && access->by != "file" &&
                                                     access->by != "hook")
    return Notice{formatted("The sandbox refused {}. {}", abridged(access->target, kLongestName),
                            access->reason)};
  if (const auto changed = event.as<FilesChanged>(); changed && !changed->blind_because.empty())
    return Notice{
        formatted("rein undo will not cover what commands change: {}.", changed->blind_because)};
  if (const auto retry = event.as<RetryScheduled>()) {
    const auto of_most =
        retry->retry > retry->max_retries ? "" : formatted(" of {}", retry->max_retries);
    return Notice{formatted("Retry {}{} in {:.1f}s. {}", retry->retry, of_most,
                            static_cast<double>(retry->delay_ms) / 1000, retry->failure.message)};
  }
  if (const auto fallback = event.as<FallbackTaken>())
    return Notice{formatted("{} takes over. {}", fallback->to.name(), fallback->failure.message)};
  if (const auto refused = event.as<ReplyRefused>())
    return Notice{refused->reason + " Asking again."};
  if (const auto notice = event.as<UserNotice>()) return Notice{notice->text};
  if (const auto missed = event.as<CacheMissed>()) return Notice{cache_miss_text(*missed)};
  if (const auto view = event.as<ViewChanged>())
    return Notice{formatted("{} The context goes from about {} tokens to {}.", view->detail,
                            grouped(view->tokens_before), grouped(view->tokens_after)),
                  false};
  if (const auto progress = event.as<WorkflowProgress>())
    return Notice{formatted("{}: {}", progress->name,
                            progress->text.empty() ? progress->phase : progress->text),
                  false};
  if (const auto child = event.as<SubagentChanged>())
    return Notice{formatted("Subagent {} is {}: {}", child->state_key, child->status,
                            abridged(child->description, kLongestName)),
                  false};
  return std::nullopt;
}

std::string_view subject_of(const Json& arguments) {
  for (const auto* key : {"command", "file_path", "pattern", "job_id", "host", "path", "query",
                          "name", "description", "summary", "action", "url", "code"}) {
    if (const auto text = text_of(member(arguments, key)); !text.empty()) return text;
  }
  return text_of(member(member(arguments, "meta"), "name"));
}

std::string_view heading_of(Right right) {
  constexpr std::array kAsks{"Allow this call?",
                             "Allow reading this hidden path?",
                             "Allow writing to this path?",
                             "Allow connecting to this host?",
                             "Allow this call OUTSIDE the sandbox, with all your rights?",
                             "Go on with a partial sandbox?",
                             "Do you sign this off?",
                             "Accept this plan?",
                             "The agent asks:"};
  return kAsks.at(std::to_underlying(right));
}

}  // namespace rein
