#include "app/command_line.hpp"

#include <CLI/CLI.hpp>
#include <array>
#include <cstdio>

#include "base/text.hpp"

namespace rein {
namespace {

struct FlagInfo {
  SettingFlag setting;
  const char* placeholder;
  const char* help;
};

void add_composition_flags(CLI::App& command, Invocation& invocation) {
  const std::array<FlagInfo, 5> flags{{
      {{"--model", "llm", "model"}, "PROVIDER/MODEL", "The model, such as deepseek/deepseek-flash"},
      {{"--effort", "llm", "effort"}, "LEVEL", "How hard it thinks: none, low, high or max"},
      {{"--max-steps", "limits", "maxSteps"}, "N", "Stop after this many model requests"},
      {{"--max-tokens", "limits", "maxTokens"}, "N", "Stop at this many tokens, in and out"},
      {{"--max-time", "limits", "maxTime"}, "TIME", "Stop after this long, such as 90s or 30m"},
  }};
  for (const auto& info : flags) {
    const auto take = [&invocation, setting = info.setting](const std::string& value) {
      invocation.settings.push_back({setting.flag, setting.row, setting.key, value});
    };
    command.add_option_function<std::string>(info.setting.flag, take, info.help)
        ->type_name(info.placeholder)
        ->take_last();
  }
  command.add_option("--profile", invocation.profile, "A folder under profiles/ in rein's home")
      ->type_name("NAME")
      ->take_last();
  command.add_option("--patch", invocation.patch_files, "A patch to apply; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

/// Names the first word that nothing took, and what it may have been meant for.
std::string unexpected_word(CLI::App& app) {
  auto* command = &app;
  while (command->remaining().empty() && !command->get_subcommands().empty())
    command = command->get_subcommands().front();
  const auto words = command->remaining();
  if (words.empty()) return {};
  const auto word = words.front().substr(0, words.front().find('='));
  std::vector<std::string> names;
  if (word.starts_with('-')) {
    if (word.contains(' ')) return "Put -- before a task that starts with a dash.";
    for (const auto* option : command->get_options()) {
      for (const auto& name : option->get_lnames()) names.push_back("--" + name);
    }
    return formatted("There is no flag {} here. {}", word, suggestion(word, names));
  }
  for (const auto* each : command->get_subcommands({})) names.push_back(each->get_name());
  if (names.empty()) return formatted("\"{}\" is one word too many. Put a task in quotes.", word);
  return formatted("There is no command \"{}\". {}", word, suggestion(word, names));
}

}  // namespace

std::expected<Invocation, ExitCode> parse_command_line(int argc, const char* const* argv) {
  Invocation invocation;
  CLI::App app("rein turns a language model into a coding agent.", "rein");
  app.set_version_flag("-V,--version", "rein " REIN_VERSION);
  app.require_subcommand(1);

  auto* run = app.add_subcommand("run", "Do one task in this folder, and print the answer");
  run->add_option("task", invocation.task, "What to do. Piped input is added to it")->type_name("");
  run->add_flag("--no-stdin", invocation.no_stdin, "Do not read piped input");
  auto* demo = app.add_subcommand("demo", "Fix a failing test in a throw-away sample project");
  auto* config = app.add_subcommand("config", "Look at the configuration")->require_subcommand(1);
  auto* dump = config->add_subcommand("dump", "Print the plugin tree, with each value's origin");
  for (auto* command : {run, demo}) {
    command->add_flag("--json", invocation.json, "Print each event, then a result, as JSON lines");
  }
  for (auto* command : {run, demo, dump}) add_composition_flags(*command, invocation);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::unexpected(ExitCode::done);
  } catch (const CLI::ParseError& error) {
    const auto word = unexpected_word(app);
    if (argc == 1) std::ignore = std::fputs(app.help().c_str(), stderr);
    return std::unexpected(report(fail(kBadConfig, "{} See rein --help.",
                                       word.empty() ? error.what() + std::string(".") : word)
                                      .error()));
  }

  if (demo->parsed()) invocation.command = Invocation::Command::demo;
  if (dump->parsed()) invocation.command = Invocation::Command::config_dump;
  return invocation;
}

}  // namespace rein
