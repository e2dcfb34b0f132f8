#include "plugins/bridges/hooks/launch.hpp"

#include <cctype>

#include "async/clock.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

constexpr std::string_view kHookFailed = "HOOK_FAILED";
/// Its answer may hold a whole file that is to be written.
constexpr std::size_t kLargestOutput = 8U << 20U;

/// With `$NAME` and `${NAME}` filled in. Another name gives nothing, or stays if `keeps_others`.
std::string expanded(std::string_view text, const Environment& variables, bool keeps_others) {
  const auto is_letter = [](unsigned char each) { return std::isalnum(each) || each == '_'; };
  std::string result;
  for (auto at = text.find('$'); at != std::string_view::npos; at = text.find('$')) {
    const bool has_brace = text.substr(at).starts_with("${");
    const std::string name(
        std::from_range, text.substr(at + (has_brace ? 2 : 1)) | std::views::take_while(is_letter));
    const auto written = has_brace ? "${" + name + '}' : '$' + name;
    const bool is_variable = !name.empty() && text.substr(at).starts_with(written);
    const auto found = is_variable ? variables.find(name) : variables.end();
    const bool stays = found == variables.end() && (keeps_others || !is_variable);
    result += text.substr(0, stays ? at + 1 : at);
    if (found != variables.end()) result += found->second;
    text.remove_prefix(at + (stays ? 1 : written.size()));
  }
  return result.append(text);
}

/// A hook in the sandbox is given no secret, since the agent could have it print one.
Environment allowed_variables(const Launcher& launcher, const Hook& hook) {
  Environment variables;
  for (const auto& name : hook.allowed_variables) {
    if (hook.environment.contains(name)) {
      variables[name] = hook.environment.at(name);
    } else if (auto value =
                   launcher.confines(hook) ? std::nullopt : launcher.credentials.get(name)) {
      variables[name] = std::move(*value);
    }
  }
  return variables;
}

Task<> collect(HookOutput& output, Stream stream, std::string_view bytes) {
  auto& text = stream == Stream::out ? output.out : output.err;
  if (text.size() <= kLargestOutput) text += bytes;
  co_return;
}

Task<Result<HookOutput>> run_command(const Launcher& launcher, const Hook& hook, Agent& agent,
                                     std::string input, Stop stop) {
  const auto project = hook.project.empty() ? root_of(agent).options().cwd : hook.project;
  const Environment folders{{"CLAUDE_PROJECT_DIR", project}, {"REIN_PROJECT_DIR", project}};
  Command command{.argv = {"bash", "-c", "--", hook.command},
                  .cwd = agent.options().cwd,
                  .environment = folders,
                  .input = input_of(std::move(input) + '\n')};
  command.environment.merge(allowed_variables(launcher, hook));
  command.environment.insert_range(hook.environment);
  if (hook.args) {
    command.argv = {expanded(hook.command, folders, true)};
    for (const auto& each : *hook.args) command.argv.push_back(expanded(each, folders, true));
  }
  HookOutput output;
  const auto exit = co_await launcher.subprocess.run(
      {agent.session().id(), !launcher.confines(hook)}, std::move(command),
      std::bind_front(collect, std::ref(output)), std::move(stop));
  if (!exit) co_return fail(kHookFailed, "could not be started. {}", exit.error().message);
  if (exit->stopped) co_return fail(kAborted, "was ended.");
  output.code = exit->code;
  co_return output;
}

Task<Result<HookOutput>> post(const Launcher& launcher, const Hook& hook, Agent& agent,
                              std::string input, Stop stop) {
  HttpRequest request{.url = hook.url, .body = std::move(input)};
  const auto variables = allowed_variables(launcher, hook);
  for (const auto& [name, value] : hook.headers)
    request.headers.emplace_back(name, expanded(value, variables, false));
  if (!find_header(request.headers, "content-type"))
    request.headers.emplace_back("Content-Type", "application/json");
  if (launcher.confines(hook))
    request.connect =
        launcher.sandbox.connector(agent, "A hook of the project is connecting to it.");
  const auto response = co_await launcher.http.send(std::move(request), stop);
  if (!response) co_return fail(kHookFailed, "failed. {}", response.error().message);
  if (const auto status = (*response)->status(); status / 100 != 2)
    co_return fail(kHookFailed, "was answered with status {}.", status);
  HookOutput output;
  const auto read = co_await read_into(output.out, **response, kLargestOutput + 1, stop);
  if (!read) co_return fail(kHookFailed, "failed. {}", read.error().message);
  co_return output;
}

}  // namespace

Task<Result<HookOutput>> Launcher::run(const Hook& hook, Agent& agent, std::string input,
                                       Stop stop) const {
  const Deadline deadline(hook.timeout(), stop);
  auto output = co_await (hook.url.empty() ? run_command : post)(*this, hook, agent,
                                                                 std::move(input), deadline.stop());
  if (!output && stop.requested()) co_return fail(kAborted, "was cancelled.");
  if (!output && deadline.stop().requested()) {
    co_return fail(kHookFailed,
                   R"(took more than {}, and was ended. Its "timeout" sets that, in seconds.)",
                   duration_text(hook.timeout()));
  }
  if (output && output->out.size() > kLargestOutput && output->code != 2)
    co_return fail(kHookFailed, "wrote more than {} MiB.", kLargestOutput >> 20U);
  co_return output;
}

}  // namespace rein
