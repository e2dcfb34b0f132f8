#include "frontends/slash_commands.hpp"

#include "api/api.hpp"
#include "base/terminal_text.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

/// Too many short words are close to the name of a command.
constexpr std::size_t kShortestSlip = 6;

/// A task may also begin with a path.
std::optional<RunCommand> command_in(std::string_view task, std::string session_id) {
  task = trimmed(task);
  const auto word = task.substr(0, task.find_first_of(" \t\r\n"));
  const auto name = lowered(word.substr(word.empty() ? 0 : 1));
  if (!word.starts_with('/') || name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos)
    return std::nullopt;
  return RunCommand{std::move(session_id), name, std::string(task.substr(word.size()))};
}

}  // namespace

Task<Result<>> run_flag_commands(const Invoked& invoked, std::string session_id) {
  auto& api = invoked.service<Api>();
  for (const auto& text : invoked.arguments.all("--pin")) {
    if (trimmed(text).empty()) co_return fail(kBadConfig, "--pin needs the text of a rule.");
    if (const auto pinned = co_await api.call(RunCommand{session_id, "pin", text}); !pinned)
      co_return fail(pinned.error());
  }
  if (!invoked.arguments.has("--plan")) co_return {};
  co_return (co_await api.call(RunCommand{session_id, "plan"})).transform([](const auto&) {});
}

Task<Result<std::optional<RunCommand>>> slash_command_in(Api& api, std::string task,
                                                         std::string session_id) {
  auto command = command_in(task, session_id);
  if (!command || command->arguments.empty()) co_return command;
  const auto known = co_await api.call(ListCommands{session_id});
  if (!known) co_return fail(known.error());
  // "/login returns 500" is a task, and "/compcat the tests" is a slip.
  const std::vector names(std::from_range, *known | std::views::transform(&CommandInfo::name));
  const bool is_slip = command->name.size() >= kShortestSlip && nearest(command->name, names);
  co_return is_slip || std::ranges::contains(names, command->name) ? command : std::nullopt;
}

std::string plain_text(const CommandOutput& output) {
  auto text = formatted("{}\n{}", trimmed(output.text), output.patch);
  for (const auto& [label, detail, command] : output.choices) {
    if (!command.empty())
      text += formatted("  {}  {} {}\n", command, inert_line(label, 200), inert_line(detail, 200));
  }
  if (!output.session_id.empty())
    text += formatted("To go on there: rein run --resume {}\n", output.session_id);
  return text;
}

}  // namespace rein
