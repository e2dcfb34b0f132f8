#include "plugins/bridges/hooks/dialect.hpp"

#include "base/text.hpp"

namespace rein {
namespace {

constexpr const char* kLeavesSandbox = "dangerouslyDisableSandbox";
constexpr const char* kFilePath = "file_path";

struct Counterpart {
  std::string_view tool;
  std::vector<std::string> names;
  /// Our key, and theirs.
  std::vector<std::pair<std::string_view, std::string_view>> keys;
  /// What their tool always has and ours lacks.
  JsonObject padding;
};

const Counterpart& counterpart_of(std::string_view tool) {
  static const Counterpart kNone;
  static const JsonObject kGeneral{{"subagent_type", "general-purpose"}};
  static const std::vector<Counterpart> kAll{
      {"bash", {"Bash"}, {{"timeoutMs", "timeout"}}},
      {"read", {"Read"}},
      {"read_image", {"Read"}},
      {"write", {"Write"}},
      {"edit", {"Edit"}},
      {"insert", {"Edit"}, {{"text", "new_string"}}, JsonObject{{"old_string", ""}}},
      {"glob", {"Glob"}},
      {"grep", {"Grep"}, {{"include", "glob"}}},
      {"web_fetch", {"WebFetch"}, {}, JsonObject{{"prompt", ""}}},
      {"web_search", {"WebSearch"}},
      {"subagent", {"Agent", "Task"}, {}, kGeneral},
      {"subagent_fork", {"Agent", "Task"}, {}, kGeneral},
      {"job_output",
       {"TaskOutput", "BashOutput"},
       {{"job_id", "task_id"}, {"wait", "block"}, {"timeout_ms", "timeout"}}},
      {"job_kill", {"TaskStop", "KillShell"}, {{"job_id", "task_id"}}},
      {"skill", {"Skill"}, {{"name", "skill"}}},
      {"todo_write", {"TodoWrite"}},
      {"tool_search", {"ToolSearch"}},
      {"ask_user_question", {"AskUserQuestion"}},
      {"exit_plan_mode", {"ExitPlanMode"}}};
  const auto found = std::ranges::find(kAll, tool, &Counterpart::tool);
  return found == kAll.end() ? kNone : *found;
}

void move_key(JsonObject& object, std::string_view from, std::string_view to) {
  if (!object.contains(from)) return;
  auto value = std::move(object[from]);
  object.erase(from);
  object[to] = std::move(value);
}

/// Empty if the call names no file. After a link, ".." does not lead where its text says.
std::string file_of(const ToolCall& call) {
  const auto named = text_of(member(call.arguments, kFilePath));
  if (named.empty() || counterpart_of(call.name).names.empty()) return "";
  const std::filesystem::path path = call.absolute(named);
  return std::ranges::contains(path, "..") ? real_path(path) : path.lexically_normal().string();
}

}  // namespace

std::vector<std::string> hook_names_of(const std::string& tool) {
  auto names = counterpart_of(tool).names;
  names.push_back(tool);
  return names;
}

JsonObject hook_input_of(const ToolCall& call) {
  const auto& counterpart = counterpart_of(call.name);
  auto input = call.arguments.as_object();
  for (const auto& [ours, theirs] : counterpart.keys) move_key(input, ours, theirs);
  input.insert(counterpart.padding.begin(), counterpart.padding.end());
  if (const auto file = file_of(call); !file.empty()) input[kFilePath] = file;
  if (lowered(text_of(member(input, "sandbox_permissions"))) == "danger-full-access")
    input[kLeavesSandbox] = true;
  return input;
}

JsonObject arguments_from(JsonObject input, const ToolCall& call) {
  const auto& counterpart = counterpart_of(call.name);
  for (const auto& [ours, theirs] : counterpart.keys) move_key(input, theirs, ours);
  for (const auto& each : counterpart.padding) input.erase(each.key());
  if (const auto file = file_of(call); !file.empty() && text_of(member(input, kFilePath)) == file)
    input[kFilePath] = member(call.arguments, kFilePath);
  if (member(input, kLeavesSandbox) == false) input.erase("sandbox_permissions");
  input.erase(kLeavesSandbox);
  return input;
}

Json hook_response_of(const ToolCall& call, const std::string& content) {
  const auto name = hook_names_of(call.name).front();
  const auto file = file_of(call);
  if (name == "Bash")
    return JsonObject{{"stdout", content}, {"stderr", ""}, {"interrupted", false}};
  if (name == "Read")
    return JsonObject{{"type", "text"},
                      {"file", JsonObject{{"filePath", file}, {"content", content}}}};
  JsonObject response{{"success", true}, {"content", content}};
  if (!file.empty()) response["filePath"] = file;
  return response;
}

std::string content_from(const Json& response) {
  if (const auto& out = member(response, "stdout"); out.is_string())
    return formatted("{}{}", text_of(out), text_of(member(response, "stderr")));
  for (const auto* each :
       {&response, &member(response, "content"), &member(member(response, "file"), "content")}) {
    if (each->is_string()) return std::string(text_of(*each));
  }
  return json_text(response);
}

}  // namespace rein
