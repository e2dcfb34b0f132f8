#include "app/command_line.hpp"

#include <CLI/CLI.hpp>
#include <array>
#include <cstdio>

#include <unistd.h>
#include "app/catalog.hpp"
#include "base/text.hpp"
#include "frontends/tui/command.hpp"

namespace rein {
namespace {

struct FlagInfo {
  const char* flag;
  const char* row;
  const char* key;
  Takes takes;
  const char* placeholder;
  const char* help;
  const char* values = "";
};

constexpr auto kFlags = std::to_array<FlagInfo>({
    {"--model", "llm", "model", Takes::one, "PROVIDER/MODEL",
     "Such as deepseek/deepseek-flash. local needs no key"},
    {"--fallback-model", "fallback", "model", Takes::one, "PROVIDER/MODEL",
     "Takes over if the model keeps failing"},
    {"--effort", "llm", "effort", Takes::one, "LEVEL", "How hard it thinks: none, low, high or max",
     "none low medium high max"},
    {"--context-window", "window", "tokens", Takes::one, "N", "The model's window, in tokens"},
    {"--max-steps", "limits", "maxSteps", Takes::one, "N", "Stop after this many model requests"},
    {"--max-tokens", "limits", "maxTokens", Takes::one, "N",
     "Stop at this many tokens, in and out"},
    {"--max-cost", "limits", "maxCost", Takes::one, "USD", "Stop at this cost, in US dollars"},
    {"--max-time", "limits", "maxTime", Takes::one, "TIME",
     "Stop after this long, such as 90s or 30m"},
    {"--verify", "checks", "commands", Takes::many, "COMMAND", "A check that must pass"},
    {"--protect", "checks", "protect", Takes::many, "PATH",
     "A file or folder that the agent may not change"},
    {"--max-rounds", "goals", "maxRounds", Takes::one, "N",
     "Stop a goal or Ralph after this many rounds"},
    {"--on-failure", "goals", "onFailure", Takes::one, "WHAT",
     "After a round that fails: retry (the default) or suspend", "retry suspend"},
    {"--files", "goals", "files", Takes::none, "",
     "Have Ralph keep SPEC.md, PROGRESS.md, TODO.md and more"},
    {"--commit", "goals", "commit", Takes::none, "",
     "Have Ralph make a git commit at each milestone"},
    {"--notify", "notify", "command", Takes::one, "COMMAND",
     "Run it when the run ends or needs you"},
    {"--notify-url", "notify", "url", Takes::one, "URL", "A webhook for the same"},
    {"--sandbox", "sandbox", "mode", Takes::one, "MODE",
     "read-only, workspace-write (the default) or danger-full-access",
     "read-only workspace-write danger-full-access"},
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

constexpr std::array kTreeOptions{
    Option{"--profile", Takes::one, "NAME", "A folder under profiles/ in rein's home"},
    Option{"--preset", Takes::one, "NAME",
           "The tools and prompt: standard, minimal, ptc or your own", "standard minimal ptc"},
    Option{kSafeMode, Takes::none, "", "Run with no plugins, hooks or MCP servers"},
    Option{"--patch", Takes::many, "FILE", "A patch to apply"}};

/// Calls `take` with each value that is given, or with "" for a flag that has none.
void add_option(CLI::App& app, const Option& option,
                const std::function<void(const std::string&)>& take) {
  if (option.takes == Takes::none) {
    app.add_flag_callback(option.name, [take] { take(""); }, option.help);
    return;
  }
  const std::string_view name = option.name;
  auto* added =
      option.takes == Takes::many && !name.starts_with('-')
          ? app.add_option_function<std::vector<std::string>>(
                option.name, [take](const auto& words) { std::ranges::for_each(words, take); },
                option.help)
          : app.add_option_function<std::string>(option.name, take, option.help);
  added->type_name(option.placeholder)->required(!name.starts_with('-') && lowered(name) != name);
  if (name.starts_with('-')) added->trigger_on_parse();
}

void add_options(CLI::App& app, const Subcommand& command, Invocation& invocation) {
  for (const auto& option : options_of(command)) {
    add_option(app, option,
               [&invocation, name = std::string(split(option.name, ',').back())](auto& text) {
                 invocation.add(name, text);
               });
  }
}

void add_commands(CLI::App& app, std::vector<Subcommand> commands, Invocation& invocation) {
  for (auto& command : commands) {
    const auto words = split(command.name, ' ');
    auto* parent = words.size() > 1 ? app.get_subcommand(std::string(words.front())) : &app;
    auto* added = parent->add_subcommand(std::string(words.back()), command.help);
    added->require_subcommand(command.only_groups_others() ? 1 : 0, 1);
    if (command.only_groups_others()) continue;
    // Options are added only to the command that is used, which keeps the start short.
    added->preparse_callback([&invocation, added, command = std::move(command)](std::size_t) {
      invocation.command = command;
      add_options(*added, command, invocation);
    });
  }
}

/// Whether the first argument is a task or a flag for the terminal UI, and not a command or a slip
/// for one.
bool means_terminal_ui(const std::string& first, const std::vector<Subcommand>& commands) {
  if (std::ranges::contains(std::array{"-h", "--help", "-V", "--version"}, first)) return false;
  std::vector<std::string> names{"help", "version"};
  for (const auto& command : commands) names.emplace_back(command.name);
  return first.contains(' ') || (!std::ranges::contains(names, first) && !nearest(first, names));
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

std::vector<Option> options_of(const Subcommand& command) {
  auto options = command.options;
  if (command.setup != Setup::none) options.append_range(kTreeOptions);
  for (const auto& info : command.setup >= Setup::agent ? std::span<const FlagInfo>(kFlags)
                                                        : std::span<const FlagInfo>())
    options.push_back({info.flag, info.takes, info.placeholder, info.help, info.values});
  return options;
}

void Invocation::drop(const std::string& option) {
  arguments.values.erase(option);
  std::erase_if(settings, [&](const SettingFlag& setting) { return setting.flag == option; });
}

void Invocation::add(const std::string& option, const std::string& value) {
  arguments.values[option].push_back(value);
  const auto* info = std::ranges::find(kFlags, option, &FlagInfo::flag);
  if (info == kFlags.end()) return;
  Json setting = info->takes == Takes::none ? Json(true) : Json(value);
  if (info->takes == Takes::many) setting = JsonArray(1, setting);
  settings.push_back({info->flag, info->row, info->key, std::move(setting)});
}

std::expected<Invocation, ExitCode> parse_command_line(int argc, const char* const* argv) {
  Invocation invocation;
  CLI::App app(kAbout, "rein");
  app.set_version_flag("-V,--version", "rein " REIN_VERSION);
  app.require_subcommand(1);

  auto commands = all_commands();
  std::vector<const char*> words(argv, argv + argc);
  // DeepSeek's SDK starts its runtime so.
  if (argc >= 3 && words[1] == std::string_view("--profile") &&
      words[2] == std::string_view("sdk") && !::isatty(STDIN_FILENO))
    words.erase(words.begin() + 1);
  if (argc == 1 || means_terminal_ui(words.at(1), commands))
    words.insert(words.begin() + 1, kTerminalUi);
  add_commands(app, std::move(commands), invocation);
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::unexpected(ExitCode::done);
  } catch (const CLI::ParseError& error) {
    const auto word = unexpected_word(app);

    return std::unexpected(report(fail(kBadConfig, "{} See rein --help.",
                                       word.empty() ? error.what() + std::string(".") : word)
                                      .error()));
  }

  return invocation;
}

}  // namespace rein
