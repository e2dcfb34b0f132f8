#include "plugins/providers/sandbox/git/repository.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/text.hpp"
#include "plugins/providers/sandbox/git/config_file.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestConfig = 4U << 20U;
constexpr const char* kOurDraft = "config.rein";

/// Names in a git folder that hold what git runs, or say where to find it.
constexpr auto kProtected =
    std::to_array<std::string_view>({"config", "config.worktree", "commondir", "gitdir", "hooks",
                                     "modules", "worktrees", "remotes", "branches", kOurDraft});

/// `path` from the innermost git folder that it is in: a submodule's, a worktree's or the main one.
fs::path in_own_folder(const fs::path& folder, const fs::path& path) {
  if (path.empty() || (*path.begin() != "modules" && *path.begin() != "worktrees")) return path;
  fs::path inner;
  for (const auto& part : path.parent_path()) {
    inner /= part;
    std::error_code error;
    if (is_regular_file(folder / inner / "config", error) ||
        is_regular_file(folder / inner / "commondir", error)) {
      return in_own_folder(folder / inner, path.lexically_relative(inner));
    }
  }
  return path;
}

bool is_protected(const fs::path& repository, const fs::path& path) {
  const auto own = in_own_folder(repository, path);
  // Some file systems ignore letter case, and dots and blanks at the end, and have short names.
  auto name = lowered(own.begin()->native());
  name.erase(name.find_last_not_of(". ") + 1);
  return name.empty() || name.contains('~') || std::ranges::contains(kProtected, name);
}

/// Whether it is an object or a pack that exists, or a folder of them. Those are only ever added
/// to, so that whatever is done to the refs, every commit can be found again.
bool holds_history(const fs::path& repository, const fs::path& path) {
  const auto own = lowered(in_own_folder(repository, path).native());
  const auto parts = split(own, '/');
  if (parts.empty() || !parts[0].starts_with("objects") || parts.size() > 3) return false;
  const bool is_store = parts.size() == 1 || parts[1].size() == 2 || parts[1] == "pack";
  const bool is_passing =
      parts.size() == 3 && (parts[2].contains("tmp") || parts[2].ends_with(".keep") ||
                            parts[2].starts_with("multi-pack"));
  std::error_code error;
  return is_store && !is_passing && exists(repository / path, error);
}

/// The folder that holds `path`, reached without following a link.
SystemResult<File> parent_of(const fs::path& repository, const fs::path& path) {
  auto folder = File::open(repository, O_PATH | O_DIRECTORY | O_NOFOLLOW);
  for (const auto& part : path.parent_path()) {
    if (!folder) break;
    File inner(::openat(folder->descriptor(), part.c_str(),
                        O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    folder = inner ? SystemResult<File>(std::move(inner)) : std::unexpected(errno);
  }
  return folder;
}

File open_in(const File& folder, const char* name, int flags, mode_t mode = 0) {
  return File(
      ::openat(folder.descriptor(), name, flags | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK, mode));
}

GitOutcome outcome_of(int returned) { return {.error = returned < 0 ? errno : 0}; }

/// With a new file, of which nothing in the sandbox has a descriptor.
GitOutcome replace_in(const File& folder, const char* name, std::string_view text, mode_t mode) {
  ::unlinkat(folder.descriptor(), kOurDraft, 0);
  const auto written = open_in(folder, kOurDraft, O_WRONLY | O_CREAT | O_EXCL, mode).write(text);
  if (!written) return {.error = written.error()};
  return outcome_of(::renameat(folder.descriptor(), kOurDraft, folder.descriptor(), name));
}

/// Git still has `config.lock` open, so what was checked is written to a file of our own.
GitOutcome commit_config(const File& folder) {
  const auto old = open_in(folder, "config", O_RDONLY);
  const auto current = old.read(kLargestConfig);
  const auto proposed = open_in(folder, "config.lock", O_RDONLY).read(kLargestConfig);
  struct stat status{};
  if (!old || !current || !proposed || ::fstat(old.descriptor(), &status) != 0)
    return {.error = EROFS, .refused = "config"};
  if (const auto setting = unsafe_git_change(*current, *proposed)) {
    return {.error = EROFS, .refused = formatted("config ({})", *setting)};
  }
  auto outcome = replace_in(folder, "config", *proposed, status.st_mode & ACCESSPERMS);
  if (outcome.error == 0) ::unlinkat(folder.descriptor(), "config.lock", 0);
  return outcome;
}

GitOutcome move_or_link(const fs::path& repository, const GitWrite& write, const File& folder) {
  if (write.op == FileOp::rename && in_own_folder(repository, write.new_path) == "config" &&
      write.path == fs::path(write.new_path).concat(".lock")) {
    return commit_config(folder);
  }
  if (holds_history(repository, write.new_path)) {
    // Objects are named by their content, so it is there already.
    return write.op == FileOp::link
               ? GitOutcome{.error = EEXIST}
               : outcome_of(::unlinkat(folder.descriptor(), write.path.filename().c_str(), 0));
  }
  if (is_protected(repository, write.new_path)) return {.error = EROFS, .refused = write.new_path};
  const auto target = parent_of(repository, write.new_path);
  if (!target) return {.error = target.error()};
  const auto name = write.path.filename();
  const auto new_name = write.new_path.filename();
  return outcome_of(
      write.op == FileOp::rename
          ? ::renameat(folder.descriptor(), name.c_str(), target->descriptor(), new_name.c_str())
          : ::linkat(folder.descriptor(), name.c_str(), target->descriptor(), new_name.c_str(), 0));
}

GitOutcome change_mode(const File& file, mode_t mode) {
  return outcome_of(file ? ::fchmod(file.descriptor(), mode & (ACCESSPERMS | S_ISGID)) : -1);
}

/// A descriptor of anything else would be a way around the read-only mount.
GitOutcome open_regular(const File& folder, const char* name, int flags, mode_t mode) {
  auto file =
      open_in(folder, name, flags & (O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND), mode);
  if (!file) return {.error = errno};
  struct stat status{};
  if (::fstat(file.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) return {.error = EROFS};
  return {.opened = std::move(file)};
}

}  // namespace

bool defuse_rebase(const fs::path& repository, const fs::path& state) {
  constexpr const char* kTodo = "git-rebase-todo";
  const auto folder = parent_of(repository, state / kTodo);
  if (!folder) return false;
  const auto read = [&](const char* name) {
    return open_in(*folder, name, O_RDONLY).read(kLargestConfig).value_or("");
  };
  bool had_any =
      read("strategy").contains('/') && ::unlinkat(folder->descriptor(), "strategy", 0) == 0;
  const auto todo = read(kTodo);
  std::string defused;
  for (const auto line : split(todo, '\n')) {
    const auto text = trimmed(line);
    const auto word = text.substr(0, text.find_first_of(" \t"));
    const bool runs = word == "exec" || word == "x";
    had_any |= runs;
    defused += formatted("{}{}\n", runs ? "# " : "", line);
  }
  if (!todo.empty()) replace_in(*folder, kTodo, defused, S_IRUSR | S_IWUSR);
  return had_any;
}

GitOutcome write_to_repository(const fs::path& repository, const GitWrite& write) {
  const auto folder = parent_of(repository, write.path);
  if (!folder) return {.error = folder.error()};
  const int at = folder->descriptor();
  const auto name = write.path.filename();
  if (is_protected(repository, write.path)) {
    // Git makes sure of folders, and tidies up, without looking first.
    const bool exists = ::faccessat(at, name.c_str(), F_OK, AT_SYMLINK_NOFOLLOW) == 0;
    if (write.op == FileOp::make_folder && exists) return {.error = EEXIST};
    if (write.op == FileOp::remove_folder) return {.error = exists ? ENOTEMPTY : ENOENT};
    return {.error = EROFS, .refused = write.path};
  }
  if (holds_history(repository, write.path)) {
    if (write.op == FileOp::remove || write.op == FileOp::change_mode) return {};
    const bool is_harmless = write.op == FileOp::make_folder || write.op == FileOp::remove_folder ||
                             write.op == FileOp::touch;
    if (!is_harmless) return {.error = EROFS, .refused = write.path};
  }
  const mode_t mode = write.mode & ACCESSPERMS;
  switch (write.op) {
    case FileOp::open:
      return open_regular(*folder, name.c_str(), write.flags, mode);
    case FileOp::make_folder:
      return outcome_of(::mkdirat(at, name.c_str(), mode));
    case FileOp::remove_folder:
      return outcome_of(::unlinkat(at, name.c_str(), AT_REMOVEDIR));
    case FileOp::remove:
      return outcome_of(::unlinkat(at, name.c_str(), write.flags & AT_REMOVEDIR));
    case FileOp::change_mode:
      return change_mode(open_in(*folder, name.c_str(), O_RDONLY), write.mode);
    case FileOp::touch:
      return outcome_of(::utimensat(at, name.c_str(), nullptr, AT_SYMLINK_NOFOLLOW));
    case FileOp::rename:
    case FileOp::link:
      break;
  }
  return move_or_link(repository, write, *folder);
}

}  // namespace rein
