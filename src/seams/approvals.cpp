#include "seams/approvals.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

std::string marked(const Json& text, char mark) {
  std::string lines;
  for (const auto line : split(text_of(text), '\n')) lines += formatted("{}{}\n", mark, line);
  return lines;
}

}  // namespace

std::vector<Grant> session_grants(const SessionHeader& header, const SessionState& state) {
  std::vector<Grant> grants;
  for (const auto& each : state.facts<SessionGrant>(header.seed_length)) {
    if (!each.revoked && valid_utf8(each.cwd) == valid_utf8(state.cwd()))
      grants.push_back({each.state_key, each.right, each.target});
  }
  return grants;
}

std::string change_in(const Json& arguments) {
  return marked(member(arguments, "old_string"), '-') +
         marked(member(arguments, "new_string"), '+') + marked(member(arguments, "content"), '+');
}

ApprovalAsked question_about(const ToolCall& call, Right right, std::string reason) {
  const auto& arguments = call.arguments;
  ApprovalAsked question{.right = right, .reason = std::move(reason)};
  // What a server's parameters mean is not known, so the question shows them all.
  const bool is_own = !call.name.starts_with("mcp__");
  if (const auto command = text_of(member(arguments, "command")); is_own && !command.empty()) {
    const auto folder = text_of(member(arguments, "workdir"));
    question.target = formatted("{}{}: {}", call.name,
                                folder.empty() ? "" : " in " + json_text(Json(folder)), command);
  } else if (const auto path = text_of(member(arguments, "file_path")); is_own && !path.empty()) {
    question.target = formatted("{}: {}", call.name, real_path(call.absolute(path)));
    question.detail = change_in(arguments);
    if (from_json<bool>(member(arguments, "replace_all")).value_or(false))
      question.detail += "(at every match)\n";
  } else {
    question.target = formatted("{}: {}", call.name, json_text(arguments));
  }
  return question;
}

}  // namespace rein
