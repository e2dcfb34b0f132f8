#include "plugins/providers/sandbox/file_policy.hpp"

#include <sys/stat.h>

#include "async/offload.hpp"
#include "base/paths.hpp"
#include "plugins/providers/sandbox/confine/secrets.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

ino_t inode_of(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

bool PathGrants::includes(const PathGrants& other) const {
  return (other.is_read_only || !is_read_only) && std::ranges::includes(other.guarded, guarded) &&
         std::ranges::all_of(other.read, [&](auto& path) { return is_within_any(path, read); }) &&
         std::ranges::all_of(other.write, [&](auto& path) { return is_within_any(path, write); });
}

std::vector<std::string> FilePolicy::writable(const PathGrants& grants) const {
  if (grants.is_read_only) return {};
  std::set<std::string> all(grants.write.begin(), grants.write.end());
  if (settings_.mode != SandboxMode::read_only) {
    all.insert(workspace_);
    all.insert_range(settings_.add_dirs);
  }
  // A command can put a link in the place of a folder that is inside another, so only the outermost
  // are ever mounted.
  std::vector<std::string> outermost;
  for (const auto& path : all) {
    if (!is_within_any(path, outermost)) outermost.push_back(path);
  }
  return outermost;
}

bool FilePolicy::sees_new_socket(const PathGrants& grants) {
  Inodes sockets;
  for (const auto& path : bound_paths()) {
    if (is_within(path, "/run") || is_within(path, "/tmp") || is_within_any(path, writable(grants)))
      continue;
    if (const auto inode = inode_of(path); inode != 0) sockets[path] = inode;
  }
  const bool has_new = sockets_ && !std::ranges::includes(*sockets_, sockets);
  sockets_ = std::move(sockets);
  is_stale_ |= has_new;
  return has_new;
}

Task<std::vector<std::string>> FilePolicy::refresh(PathGrants grants,
                                                   std::vector<std::string> private_paths) {
  const auto folders = writable(grants);
  std::vector<std::string> changed;
  for (const auto& [path, inode] : watched_) {
    if (inode_of(path) != inode) changed.push_back(path);
  }
  if (std::exchange(is_stale_, false) || !changed.empty() || !problem().empty() ||
      surveyed_ != folders) {
    // On a copy, since the loop may read this one meanwhile.
    auto next = *this;
    (co_await offload([&] { return next.survey(folders, private_paths), Result<>(); })).value();
    std::tie(surveyed_, homes_, hidden_, git_, protected_, linked_, watched_) =
        std::tie(folders, next.homes_, next.hidden_, next.git_, next.protected_, next.linked_,
                 next.watched_);
  }
  co_return changed;
}

void FilePolicy::survey(const std::vector<std::string>& folders,
                        const std::vector<std::string>& private_paths) {
  auto more = private_paths;
  if (std::error_code error; fs::is_symlink(settings_.home / "credentials.json", error))
    more.push_back(real_path(settings_.home / "credentials.json"));
  more.append_range(lineage_.places_of(settings_.hide));
  homes_ = home_folders();
  hidden_ = lineage_.with_copies(secret_paths(homes_, more));
  for (const auto& socket : host_sockets()) {
    if (!is_within_any(socket, folders)) hidden_.push_back(socket);
  }
  // What the user named as a place to work is theirs to give, even if it holds secrets.
  std::erase_if(hidden_, [&](auto& path) {
    return path == workspace_ || std::ranges::contains(settings_.add_dirs, path);
  });

  // Before the look at them, since a repository may be in the making. It is one once it has a HEAD.
  watched_.clear();
  for (const fs::path folder : folders) {
    watched_[folder / ".git"] = inode_of(folder / ".git");
    if (inode_of(folder / ".git/HEAD") == 0) watched_[folder / ".git/HEAD"] = 0;
  }
  // Later, a way out of the workspace may be one that a command has laid.
  git_.add(folders, !surveyed_);
  protected_.insert_range(git_.repositories);
  protected_.insert_range(git_.files);
  std::vector<std::string> watch;
  for (const fs::path folder : folders) {
    for (const auto* name : {".rein", ".mcp.json"})
      protected_.insert({folder / name, real_path(folder / name)});
  }
  protected_.insert_range(lineage_.places_of(settings_.read_only));
  linked_ = linked_settings(settings_.home, folders);
  watch.append_range(linked_.guarded);
  watch.append_range(linked_.loose);
  watch.append_range(protected_);
  watch.append_range(hidden_);
  for (const auto& path : watch) {
    if (is_within_any(path, folders)) watched_.try_emplace(path, inode_of(path));
  }
}

std::vector<std::string> FilePolicy::hidden(const PathGrants& grants) const {
  auto paths = hidden_;
  std::erase_if(paths, [&](auto& path) { return std::ranges::contains(grants.read, path); });
  return paths;
}

std::set<std::string> FilePolicy::protected_with(const PathGrants& grants) const {
  auto paths = protected_;
  paths.insert_range(linked_.guarded);
  paths.insert_range(grants.guarded);
  return paths;
}

void FilePolicy::fill(WorkerSpec& spec, const PathGrants& grants) const {
  const auto is_real = [](const std::string& path) {
    return inode_of(path) != 0 && real_path(path) == path;
  };
  spec.homes = homes_;
  spec.hidden = hidden(grants);
  spec.writable = writable(grants);
  std::erase_if(spec.writable, std::not_fn(is_real));
  if (!is_within_any(workspace_, spec.writable)) spec.readable.push_back(workspace_);
  for (const auto& path : grants.read) {
    if (is_real(path)) spec.readable.push_back(path);
  }
  for (const auto& path : protected_with(grants)) {
    // Mounting it must not bring back what is hidden.
    const auto hides = [&](auto& secret) {
      return is_within(path, secret) && !is_within(workspace_, secret);
    };
    const bool is_needed = is_within_any(path, spec.writable) ||
                           (git_.repositories.contains(path) && is_within(path, "/tmp"));
    if (is_needed && is_real(path) && std::ranges::none_of(spec.hidden, hides))
      spec.readable.push_back(path);
  }
}

PathAccess FilePolicy::access_to(const std::string& path, const PathGrants& grants) const {
  auto given = writable(grants);
  const bool is_writable = is_within_any(path, given);
  given.push_back(workspace_);
  given.append_range(grants.read);
  for (const auto& secret : hidden(grants)) {
    const auto uncovers = [&](auto& folder) {
      return is_within(path, folder) && is_within(folder, secret);
    };
    if (is_within(path, secret) && std::ranges::none_of(given, uncovers)) return PathAccess::hidden;
  }
  if (std::ranges::any_of(protected_with(grants),
                          [&](auto& each) { return is_within(path, each) && inode_of(each) != 0; }))
    return PathAccess::protected_path;
  return is_writable || (is_within(path, "/tmp") && !is_within(path, workspace_))
             ? PathAccess::writable
             : PathAccess::read_only;
}

}  // namespace rein
