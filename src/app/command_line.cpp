#include "app/command_line.hpp"

#include <CLI/CLI.hpp>
#include <array>
#include <cstdio>

#include "base/text.hpp"

namespace rein {
namespace {

enum class Takes : std::uint8_t { one, many, none };

struct FlagInfo {
  const char* flag;
  const char* row;
  const char* key;
  Takes takes;
  const char* placeholder;
  const char* help;
};

constexpr auto kFlags = std::to_array<FlagInfo>({
    {"--model", "llm", "model", Takes::one, "PROVIDER/MODEL", "Such as deepseek/deepseek-flash"},
    {"--effort", "llm", "effort", Takes::one, "LEVEL",
     "How hard it thinks: none, low, high or max"},
    {"--max-steps", "limits", "maxSteps", Takes::one, "N", "Stop after this many model requests"},
    {"--max-tokens", "limits", "maxTokens", Takes::one, "N",
     "Stop at this many tokens, in and out"},
    {"--max-time", "limits", "maxTime", Takes::one, "TIME",
     "Stop after this long, such as 90s or 30m"},
    {"--sandbox", "sandbox", "mode", Takes::one, "MODE",
     "read-only, workspace-write (the default) or danger-full-access"},
    {"--allow-partial-sandbox", "sandbox", "allowPartial", Takes::none, "",
     "Accept weaker confinement if the full one is not to be had"},
    {"--add-dir", "sandbox", "addDirs", Takes::many, "DIR", "Another folder to write to"},
    {"--allow-net", "sandbox", "allowNet", Takes::many, "HOST[:PORT]",
     "A host to reach; also *.DOMAIN, registries or localhost:PORT"},
    {"--publish", "sandbox", "publish", Takes::many, "[OUTSIDE:]PORT",
     "Make a port of the sandbox reachable on localhost"},
    {"--credential", "sandbox", "credentials", Takes::many, "NAME@HOST",
     "Have the proxy add this credential to requests for that host"},
    {"--keep-services", "sandbox", "keepServices", Takes::none, "",
     "Leave background processes running at the end"},
    {"--allow", "permissions", "allow", Takes::many, "RULE",
     "Do not ask before calls like bash(git push *)"},
    {"--ask", "permissions", "ask", Takes::many, "RULE", "Ask before calls like edit(src/**)"},
    {"--deny", "permissions", "deny", Takes::many, "RULE", "Never run such calls"},
});

void add_composition_flags(CLI::App& command, Invocation& invocation) {
  for (const auto& info : kFlags) {
    const auto set = [&invocation, &info](Json value) {
      invocation.settings.push_back({info.flag, info.row, info.key, std::move(value)});
    };
    if (info.takes == Takes::none) {
      command.add_flag_callback(info.flag, [set] { set(true); }, info.help);
      continue;
    }
    const auto take = [set, &info](const std::string& text) {
      set(info.takes == Takes::many ? JsonArray(1, Json(text)) : Json(text));
    };
    command.add_option_function<std::string>(info.flag, take, info.help)
        ->type_name(info.placeholder)
        ->trigger_on_parse();
  }
  command.add_option("--profile", invocation.profile, "A folder under profiles/ in rein's home")
      ->type_name("NAME")
      ->take_last();
  command.add_option("--patch", invocation.patch_files, "A patch to apply")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

void add_commands(CLI::App& app, Invocation& invocation) {
  using enum Invocation::Command;
  const auto add = [&](CLI::App& parent, const char* name, Invocation::Command command,
                       const char* help) {
    // Flags are added only to the command that is used, which keeps the start short.
    auto* added = parent.add_subcommand(name, help);
    return added->preparse_callback([&invocation, added, command](std::size_t) {
      invocation.command = command;
      if (command != trust && command != grants_revoke) add_composition_flags(*added, invocation);
    });
  };
  const auto takes = [&](CLI::App* command, const char* name, const char* help) {
    return command->add_option(name, invocation.argument, help)->type_name("");
  };

  auto* task = add(app, "run", run, "Do one task in this folder, and print the answer");
  takes(task, "task", "What to do. Piped input is added to it");
  task->add_flag("--no-stdin", invocation.no_stdin,
                 "Do not read stdin, for input or for approvals");
  auto* sample = add(app, "demo", demo, "Fix a failing test in a throw-away sample project");
  add(app, "doctor", doctor, "Check the set-up, and say what the sandbox enforces here");
  takes(add(app, "login", login, "Store a key"), "name", "Its name; DEEPSEEK_API_KEY by default");
  add(app, "trust", trust, "Trust this project's settings as they are now");
  auto* grants = add(app, "grants", grants_list, "List what was approved for this project");
  takes(add(*grants, "revoke", grants_revoke, "Take a grant back"), "id", "From rein grants")
      ->required();
  auto* show = add(*app.add_subcommand("sessions", "Stored sessions")->require_subcommand(1),
                   "show", sessions_show, "Print a session");
  takes(show, "id", "The session's id")->required();
  show->add_flag("--audit", invocation.audit, "Only decisions, refusals and uses of credentials");
  add(*app.add_subcommand("config", "Look at the configuration")->require_subcommand(1), "dump",
      config_dump, "Print the plugin tree, with each value's origin");
  for (auto* command : {task, sample, grants, show})
    command->add_flag("--json", invocation.json, "Print JSON lines");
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

  add_commands(app, invocation);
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

  return invocation;
}

}  // namespace rein
