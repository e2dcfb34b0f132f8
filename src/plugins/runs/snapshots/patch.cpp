#include "plugins/runs/snapshots/patch.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "io/libgit2.hpp"

namespace rein {
namespace {

/// As git writes a name that has a quote, a backslash or a control character.
std::string quoted_name(const std::string& name) {
  std::string escaped;
  for (const char c : name) {
    if (c == '"' || c == '\\') escaped += '\\';
    const auto byte = static_cast<unsigned char>(c);
    escaped += byte < ' ' ? formatted("\\{:03o}", byte) : std::string(1, c);
  }
  return escaped == name ? name : '"' + escaped + '"';
}

std::string_view git_mode(const Version& version) {
  if (version.kind == Version::Kind::link) return "120000";
  return (version.mode & S_IXUSR) != 0 ? "100755" : "100644";
}

/// Between two versions of one kind, or one and nothing.
Result<std::string> file_patch(const std::string& name, const Version& from, const Version& to,
                               Vault& vault) {
  const auto before = from.has_content() ? vault.get(from.content) : "";
  const auto after = to.has_content() ? vault.get(to.content) : "";
  if (!before || !after) return before ? after : before;
  const auto hunks = line_diff(*before, *after);
  if (!hunks) return fail(hunks.error());
  auto a = quoted_name("a/" + name);
  auto b = quoted_name("b/" + name);
  const auto opening = formatted("diff --git {} {}\n", a, b);
  std::string modes;
  if (!from.has_content()) {
    modes = formatted("new file mode {}\n", git_mode(to));
    a = "/dev/null";
  } else if (!to.has_content()) {
    modes = formatted("deleted file mode {}\n", git_mode(from));
    b = "/dev/null";
  } else if (git_mode(from) != git_mode(to)) {
    modes = formatted("old mode {}\nnew mode {}\n", git_mode(from), git_mode(to));
  }
  if (*before == *after) return modes.empty() ? "" : opening + modes;
  if (hunks->empty()) return formatted("{}{}Binary files {} and {} differ\n", opening, modes, a, b);
  const std::string_view end = name.contains(' ') ? "\t\n" : "\n";
  return formatted("{}{}--- {}{}+++ {}{}{}", opening, modes, a, end, b, end, *hunks);
}

/// A patch shows a change of kind as a removal and a creation.
std::vector<std::pair<Version, Version>> steps_between(const Version& from, const Version& to) {
  if (from.kind == to.kind) return {{from, to}};
  return {{from, {}}, {{}, to}};
}

}  // namespace

Result<std::string> patch_of(const std::vector<Change>& changes, const std::string& cwd,
                             Vault& vault, std::vector<std::string>& notes) {
  std::string patch;
  for (const auto& [path, from, to, was_shared] : changes) {
    const auto name = shown_path(path, cwd);
    const auto note = [&](std::string_view why) {
      notes.push_back(
          formatted("The change of {} is not shown in full: {}.", quoted_name(name), why));
    };
    if (was_shared) note("you or a job changed it during the turn");
    if (from.gap != Version::Gap::none || to.gap != Version::Gap::none) {
      note(gap_text(std::max(from.gap, to.gap)));
      continue;
    }
    for (const auto& [a, b] : steps_between(from, to)) {
      const auto part = a.has_content() || b.has_content()
                            ? file_patch(name.substr(name.starts_with('/') ? 1 : 0), a, b, vault)
                            : "";
      if (!part && part.error().code != "SNAPSHOT_LOST") return part;
      if (!part) note(part.error().message);
      patch += part.value_or("");
    }
  }
  return patch;
}

}  // namespace rein
