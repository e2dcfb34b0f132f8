#include "plugins/providers/sandbox/git/layout.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "plugins/providers/sandbox/git/config_file.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostTrees = 2000;
constexpr std::ptrdiff_t kDeepestTree = 3;

bool is_there(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

/// The path that a one-line file holds after `prefix`, or "".
std::string pointer_in(const fs::path& file, std::string_view prefix = "") {
  std::error_code error;
  const auto text = fs::is_regular_file(file, error) ? read_file(file, 4096).value_or("") : "";
  if (text.empty() || !text.starts_with(prefix)) return "";
  return real_path(file.parent_path() / trimmed(text.substr(prefix.size())));
}

/// The nearest first, to a limit, and not those in which tools keep clones that they delete again.
std::vector<fs::path> folders_under(const fs::path& top) {
  constexpr std::array<std::string_view, 6> kGenerated{"build",  "node_modules", "out",
                                                       "target", "vendor",       "venv"};
  std::vector<fs::path> found{top};
  for (std::size_t next = 0; next < found.size() && found.size() < kMostTrees; ++next) {
    if (std::ranges::distance(found[next]) - std::ranges::distance(top) == kDeepestTree) break;
    std::error_code error;
    for (fs::directory_iterator at(found[next], error), end; !error && at != end;
         at.increment(error)) {
      const auto name = at->path().filename().string();
      std::error_code ignored;
      if (at->is_symlink(ignored) || !at->is_directory(ignored) || name.starts_with('.') ||
          std::ranges::contains(kGenerated, name))
        continue;
      found.push_back(at->path());
    }
  }
  return found;
}

/// Whether the repository of `tree` has files under `folder`. One that merely lies above it, such
/// as one of the user's home, was not given to the agent. Paths stand in an index as plain text.
bool tracks(const fs::path& tree, const fs::path& folder) {
  constexpr std::size_t kLargestIndex = 256U << 20U;
  const auto pointer = pointer_in(tree / ".git", "gitdir:");
  const auto index = (pointer.empty() ? tree / ".git" : fs::path(pointer)) / "index";
  std::error_code error;
  return fs::is_regular_file(index, error) &&
         read_file(index, kLargestIndex)
             .value_or("")
             .contains(folder.lexically_relative(tree).string() + '/');
}

class Survey {
 public:
  Survey(GitLayout& layout, const std::vector<std::string>& folders, bool may_reach_out)
      : layout_(layout), folders_(folders), may_reach_out_(may_reach_out) {}

  /// Does nothing if it is not a working tree.
  void add_tree(const fs::path& tree) {
    const auto dot_git = tree / ".git";
    if (seen_.size() > kMostTrees || !is_there(dot_git)) return;
    if (!seen_.insert(real_path(tree)).second) return;
    const auto pointer = pointer_in(dot_git, "gitdir:");
    const fs::path own = pointer.empty() ? real_path(dot_git) : pointer;
    if (!pointer.empty()) protect(dot_git);

    const bool is_linked = pointer_in(own / "commondir") == own.parent_path().parent_path() &&
                           own.parent_path().filename() == "worktrees";
    const auto common = is_linked ? own.parent_path().parent_path() : own;
    if (is_there(common / "HEAD") &&
        (is_within_any(common.native(), folders_) || (may_reach_out_ && belongs_to(own, tree)))) {
      layout_.repositories.insert(common);
      add_what_it_runs(common, tree);
    }
    for (const auto& path : git_config_values(tree / ".gitmodules", "submodule", "path")) {
      if (is_within_any(real_path(tree / path), folders_)) add_tree(tree / path);
    }
  }

 private:
  static bool belongs_to(const fs::path& own, const fs::path& tree) {
    const auto named = git_config_values(own / "config", "core", "worktree");
    return own == tree / ".git" || pointer_in(own / "gitdir") == tree / ".git" ||
           (!named.empty() && real_path(own / named.back()) == tree);
  }

  void add_what_it_runs(const fs::path& common, const fs::path& tree) {
    const auto config = common / "config";
    std::vector<fs::path> hook_folders{common / "hooks"};
    for (const auto& file : {config, with_home("~/.gitconfig"), with_home("~/.config/git/config"),
                             fs::path("/etc/gitconfig")}) {
      for (const auto& path : git_config_values(file, "core", "hookspath"))
        hook_folders.push_back(tree / with_home(path));
    }
    for (const auto& folder : hook_folders) {
      // Husky's hooks run the scripts in the folder above them.
      protect(folder.filename() == "_" ? folder.parent_path() : folder);
      for (const auto& hook : entries_of(folder)) protect(hook);
    }
    for (const auto* section : {"include", "includeif"}) {
      for (const auto& path : git_config_values(config, section, "path"))
        protect(common / with_home(path));
    }
    for (const auto& worktree : entries_of(common / "worktrees"))
      protect(pointer_in(worktree / "gitdir"));
  }

  void protect(const fs::path& path) {
    if (path.empty()) return;
    const auto real = real_path(path);
    const auto covers = [&](const std::string& folder) { return is_within(real, folder); };
    const bool is_covered = std::ranges::any_of(layout_.repositories, covers) ||
                            std::ranges::any_of(layout_.files, covers);
    if (!is_covered && is_within_any(real, folders_) && !std::ranges::contains(folders_, real))
      layout_.files.insert(real);
  }

  GitLayout& layout_;
  const std::vector<std::string>& folders_;
  bool may_reach_out_;
  std::set<std::string> seen_;
};

}  // namespace

void GitLayout::add(const std::vector<std::string>& folders, bool may_reach_out) {
  Survey survey(*this, folders, may_reach_out);
  for (const fs::path folder : folders) {
    auto tree = folder;
    while (!is_there(tree / ".git") && tree.has_relative_path()) tree = tree.parent_path();
    if (tree == folder || tracks(tree, folder)) survey.add_tree(tree);
    for (const auto& inner : folders_under(folder)) survey.add_tree(inner);
  }
}

}  // namespace rein
