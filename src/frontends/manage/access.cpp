#include <termios.h>
#include <unistd.h>

#include <cctype>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "config/compose.hpp"
#include "config/trust.hpp"
#include "frontends/manage/commands.hpp"
#include "io/descriptor.hpp"
#include "seams/credentials.hpp"

namespace rein {
namespace {

Task<std::string> read_key(std::string name, Stop stop) {
  termios usual{};
  const bool is_terminal = ::tcgetattr(STDIN_FILENO, &usual) == 0;
  if (is_terminal) {
    auto hidden = usual;
    hidden.c_lflag = (hidden.c_lflag & ~tcflag_t{ECHO}) | ECHONL;
    ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &hidden);
    std::ignore =
        co_await write_all(STDERR_FILENO, formatted("{} (it will not be shown): ", name), stop);
  }
  std::string text;
  while (text.size() <= kLongestKey && !(is_terminal && text.contains('\n'))) {
    const auto more = (co_await read_some(STDIN_FILENO, stop)).value_or("");
    if (more.empty()) break;
    text += more;
  }
  if (is_terminal) ::tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  co_return stop.requested() ? "" : std::string(trimmed(replaced(text, kByteOrderMark, "")));
}

/// Reads a key from the terminal without showing it, or from a pipe, and stores it under `name`.
Task<Result<std::string>> log_in(Credentials& credentials, std::string name, Stop stop) {
  constexpr std::array kProviders{"deepseek", "openai", "anthropic", "openrouter", "gemini"};
  if (name.empty()) name = kProviders.front();
  if (std::ranges::contains(kProviders, lowered(name))) {
    for (auto& c : name) c = static_cast<char>(std::toupper(c));
    name += "_API_KEY";
  }
  if (!std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; })) {
    co_return fail(kBadConfig,
                   "Give the credential's name, such as GITHUB_TOKEN. The key itself is asked for, "
                   "or piped in.");
  }
  const auto key = co_await read_key(name, std::move(stop));
  if (!may_be_key(key)) {
    co_return fail(kBadConfig, "Nothing was stored. A key is one line of plain ASCII.");
  }
  const auto* note =
      environment_variable(name) ? " The variable of that name is set too, and comes first." : "";
  co_return credentials.store(name, key).transform(
      [&] { return formatted("Stored {}.{}\n", name, std::string_view(note)); });
}

Result<std::string> trust_project(const std::filesystem::path& folder) {
  const auto home = rein_home();
  const auto patches =
      home.and_then([&](auto& path) { return find_project_settings(folder, path); });
  if (!patches) return fail(patches.error());
  if (const auto trusted = trust_folder(folder, *home); !trusted) return fail(trusted.error());
  if (patches->empty())
    return "This folder is trusted. It has no settings, hooks, servers or plugins, here or "
           "above.\n";
  std::string shown;
  std::vector<std::string> problems;
  for (const auto& patch : *patches) {
    if (!patch.problem.empty()) {
      problems.push_back(formatted("Not trusted: {}. {}", patch.file.string(), patch.problem));
      continue;
    }
    const bool is_patch = patch.file == patch.project / kProjectPatch;
    const auto trusted = (is_patch ? parse_document(patch.file.string(), patch.text) : Document{})
                             .and_then([&](const Document&) { return trust(patch, *home); });
    if (!trusted) return fail(trusted.error());
    shown += formatted("Trusted, until it changes: {}\n\n{}\n", patch.file.string(),
                       trimmed(patch.text));
  }
  if (!problems.empty()) return fail(kBadConfig, "{}{}", shown, joined(problems, "\n"));
  return shown;
}

Task<Result<ExitCode>> print(const Invoked& invoked, Result<std::string> text) {
  co_return done_after(text ? co_await invoked.print(*text) : fail(text.error()));
}

Task<Result<ExitCode>> login(Invoked& invoked) {
  co_return co_await print(
      invoked, co_await log_in(invoked.service<Credentials>(), invoked.arguments.text("name"),
                               invoked.stops.interrupt));
}

}  // namespace

Subcommand login_command() {
  return {"login",
          "Store a key",
          &login,
          Setup::services,
          {Credentials::kService},
          {{"name", Takes::one, "", "A provider or a variable's name; deepseek by default"}}};
}

Subcommand trust_command() {
  return {"trust", "Trust this project's settings as they are now",
          [](Invoked& invoked) { return print(invoked, trust_project(invoked.folder)); },
          Setup::none};
}

}  // namespace rein
