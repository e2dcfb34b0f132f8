// Hooks as Claude Code's settings describe them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/fields.hpp"

namespace rein {

enum class HookEvent : std::uint8_t {
  session_start,
  user_prompt_submit,
  pre_tool_use,
  permission_request,
  post_tool_use,
  post_tool_use_failure,
  stop,
  subagent_start,
  subagent_stop,
  pre_compact,
  post_compact,
  notification,
  session_end
};
constexpr auto names_of(HookEvent /*unused*/) {
  return std::array{"SessionStart", "UserPromptSubmit",   "PreToolUse",  "PermissionRequest",
                    "PostToolUse",  "PostToolUseFailure", "Stop",        "SubagentStart",
                    "SubagentStop", "PreCompact",         "PostCompact", "Notification",
                    "SessionEnd"};
}

struct Hook {
  HookEvent event = HookEvent::session_start;
  std::string matcher;
  /// The folder of the project whose file has it. Empty for the user's own.
  std::string project;
  /// The "env" of its file.
  Environment environment;

  /// One of these two is set.
  std::string command;
  std::string url;
  /// If set, `command` is a program, and no shell reads it.
  std::optional<std::vector<std::string>> args;
  std::map<std::string, std::string> headers;
  std::vector<std::string> allowed_variables;
  /// A permission rule that the call has to fit.
  std::string condition;
  std::optional<double> timeout_seconds;
  bool is_async = false;
  bool wakes_agent = false;

  Duration timeout() const;
  /// For the user. Of an address it has only the host, since the rest is often a secret.
  std::string label() const;
  /// Whether the matcher fits any of the names. With none, it always does.
  bool matches(const std::vector<std::string>& names) const;
  bool does_the_same_as(const Hook& other) const;

  /// The keys of a handler.
  static void describe(Fields<Hook>& fields);
};

using HookList = std::vector<std::shared_ptr<const Hook>>;

bool is_matcher(std::string_view matcher);

}  // namespace rein
