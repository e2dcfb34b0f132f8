#include "app/reference.hpp"

#include <set>
#include "app/catalog.hpp"
#include "app/command_line.hpp"
#include "base/embedded.hpp"
#include "base/text.hpp"
#include "frontends/tui/command.hpp"
#include "seams/shell.hpp"

namespace rein {
namespace {

enum class ShellKind : std::uint8_t { bash, zsh, fish };
constexpr auto names_of(ShellKind /*unused*/) { return std::array{"bash", "zsh", "fish"}; }

/// A line for each word that can follow a command, with its help: "sessions|list|List them".
/// A flag that takes a value ends in "=", and its values follow it. The scripts in
/// assets/completions/ read these.
std::string word_table() {
  std::string table;
  std::set<std::string> values;
  for (const auto& command : all_commands()) {
    const std::string name = command.name;
    const auto words = split(name, ' ');
    table += formatted("{}|{}|{}\n", words.size() > 1 ? words.front() : "", words.back(),
                       std::string_view(command.help));
    if (command.only_groups_others()) continue;
    for (const auto& option : options_of(command)) {
      const auto flag = split(option.name, ',').back();
      for (const auto value : split(option.values, ' '))
        values.insert(formatted("{}|{}|\n", flag.starts_with('-') ? flag : name, value));
      if (!flag.starts_with('-')) continue;
      const auto line =
          formatted("|{}{}|{}\n", flag, std::string_view(option.takes == Takes::none ? "" : "="),
                    std::string_view(option.help));
      table += name + line + (name == kTerminalUi ? line : "");
    }
  }
  return table + joined({std::from_range, values}, "") +
         "|--help|Show the commands\n|--version|Show the version";
}

Task<Result<ExitCode>> completions(Invoked& invoked) {
  const auto shell = invoked.arguments.as<ShellKind>("SHELL");
  if (!shell) co_return fail(shell.error());
  const auto script = embedded(formatted("assets/completions/{}.txt", name_of(shell->value())));
  co_return done_after(
      co_await invoked.print(replaced(script, "@WORDS@", shell_word(word_table()))));
}

std::string roff(std::string_view text) {
  return "\\&" + replaced(replaced(text, "\\", "\\e"), "-", "\\-");
}

std::string roff_options(const std::vector<Option>& options) {
  std::string text;
  for (const auto& option : options) {
    text += formatted(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", roff(replaced(option.name, ",", ", ")),
                      roff(option.placeholder), roff(option.help));
  }
  return text;
}

std::string man_page() {
  std::string commands;
  for (const auto& command : all_commands()) {
    if (command.only_groups_others()) continue;
    const std::string_view also =
        command.setup >= Setup::agent ? " It takes the flags under AGENT OPTIONS." : "";
    commands += formatted(".SS rein {}\n{}.{}\n{}", roff(command.name), roff(command.help), also,
                          roff_options(command.options));
  }
  auto page = replaced(embedded("assets/manual.roff"), "@VERSION@", REIN_VERSION);
  page = replaced(replaced(page, "@ABOUT@", kAbout), "@COMMANDS@\n", commands);
  return replaced(page, "@OPTIONS@\n", roff_options(options_of({.setup = Setup::agent})));
}

Task<Result<ExitCode>> man(Invoked& invoked) {
  co_return done_after(co_await invoked.print(man_page()));
}

}  // namespace

Subcommand completions_command() {
  return {.name = "completions",
          .help = "Print a script that completes commands and flags",
          .run = &completions,
          .setup = Setup::none,
          .options = {{"SHELL", Takes::one, "", "bash, zsh or fish", "bash zsh fish"}}};
}

Subcommand man_command() {
  return {"man", "Print the man page: rein man | man -l -", &man, Setup::none};
}

}  // namespace rein
