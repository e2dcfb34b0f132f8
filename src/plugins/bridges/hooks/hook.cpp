#include "plugins/bridges/hooks/hook.hpp"

#include <cctype>
#include <cmath>

#include "base/pattern.hpp"
#include "base/terminal_text.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLongestLabel = 80;

bool fits_all(std::string_view matcher) { return matcher.empty() || matcher == "*"; }

bool is_list_of_names(std::string_view matcher) {
  return std::ranges::all_of(matcher, [](char each) {
    return std::isalnum(static_cast<unsigned char>(each)) ||
           std::string_view("_- |,").contains(each);
  });
}

}  // namespace

bool is_matcher(std::string_view matcher) {
  return fits_all(matcher) || is_list_of_names(matcher) || is_pattern(matcher);
}

Duration Hook::timeout() const {
  constexpr double kDay = 86'400;
  if (timeout_seconds > 0)
    return Duration(std::llround(std::min(timeout_seconds.value(), kDay) * 1000));
  if (event == HookEvent::session_end) return 1500ms;
  return event == HookEvent::user_prompt_submit ? 30s : 600s;
}

std::string Hook::label() const {
  if (url.empty())
    return inert_line(args ? command + ' ' + joined(*args, " ") : command, kLongestLabel);
  const auto rest = url.substr(url.find("//") + 2);
  const auto authority = rest.substr(0, rest.find_first_of("/?#"));
  return inert_line("POST to " + authority.substr(authority.rfind('@') + 1), kLongestLabel);
}

bool Hook::matches(const std::vector<std::string>& names) const {
  if (names.empty() || fits_all(matcher)) return true;
  const auto list = lowered(replaced(matcher, ",", "|"));
  return std::ranges::any_of(names, [&](const std::string& name) {
    // A hook may be a guard, so in doubt it runs.
    if (!is_list_of_names(matcher)) return search_pattern(matcher, name).value_or(true);
    return std::ranges::contains(split(list, '|'), lowered(name), trimmed);
  });
}

bool Hook::does_the_same_as(const Hook& other) const {
  return project == other.project && command == other.command && args == other.args &&
         url == other.url && is_async == other.is_async;
}

void Hook::describe(Fields<Hook>& fields) {
  fields.optional("command", &Hook::command);
  fields.optional("args", &Hook::args);
  fields.optional("url", &Hook::url);
  fields.optional("headers", &Hook::headers);
  fields.optional("allowedEnvVars", &Hook::allowed_variables);
  fields.optional("if", &Hook::condition);
  fields.optional("timeout", &Hook::timeout_seconds).at_least(0);
  fields.optional("async", &Hook::is_async);
  fields.optional("asyncRewake", &Hook::wakes_agent);
}

}  // namespace rein
