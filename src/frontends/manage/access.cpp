#include <termios.h>
#include <unistd.h>

#include <cctype>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "config/compose.hpp"
#include "config/project.hpp"
#include "frontends/manage/manage.hpp"
#include "io/descriptor.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestKey = 16'384;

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

}  // namespace

Task<Result<std::string>> log_in(Credentials& credentials, std::string name, Stop stop) {
  if (name.empty() || lowered(name) == "deepseek") name = "DEEPSEEK_API_KEY";
  if (!std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; })) {
    co_return fail(kBadConfig,
                   "Give the credential's name, such as GITHUB_TOKEN. The key itself is asked for, "
                   "or piped in.");
  }
  const auto key = co_await read_key(name, std::move(stop));
  if (key.empty() || key.size() > kLongestKey ||
      std::ranges::any_of(key, [](unsigned char c) { return c < ' ' || c > '~'; })) {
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
      home.and_then([&](auto& path) { return find_project_patches(folder, path); });
  if (!patches) return fail(patches.error());
  if (patches->empty())
    return "There is no .rein/rein.patch.yml here or above, so there is nothing to trust.\n";
  std::string shown;
  for (const auto& patch : *patches) {
    const auto trusted =
        parse_document(patch.file.string(), patch.text).and_then([&](const Document&) {
          return trust(patch, *home);
        });
    if (!trusted) return fail(trusted.error());
    shown += formatted("Trusted, until it changes: {}\n\n{}\n", patch.file.string(),
                       trimmed(patch.text));
  }
  return shown;
}

Result<std::string> list_grants(Approvals& approvals, const std::string& folder, bool as_json) {
  return approvals.project_grants(folder).transform([&](const std::vector<Grant>& grants) {
    std::string lines = grants.empty() && !as_json ? "This project has no grants.\n" : "";
    for (const auto& grant : grants) {
      lines += (as_json ? json_text(to_json(grant))
                        : formatted("{}  {:<15} {}", grant.id, name_of(grant.right),
                                    replaced(grant.target, "\n", " ⏎ "))) +
               '\n';
    }
    return lines;
  });
}

}  // namespace rein
