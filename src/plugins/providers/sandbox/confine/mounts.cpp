#include "plugins/providers/sandbox/confine/mounts.hpp"

#include <map>
#include <set>

#include "base/paths.hpp"
#include "io/runtime_files.hpp"
#include "plugins/providers/sandbox/git/calls.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

/// Each entry of a veiled folder costs a mount.
constexpr std::size_t kLargestVeiled = 500;

/// At one path, a later kind goes on top of an earlier one.
enum class Kind : std::uint8_t { own, entry, veil, writable, readable, mask };

class MountPlan {
 public:
  explicit MountPlan(const WorkerSpec& spec) : spec_(spec) {
    add("/", Kind::own, {"--ro-bind", "/", "/"});
    add("/dev", Kind::own, {"--dev", "/dev", "--size", "4000000000", "--tmpfs", "/dev/shm"});
    add("/proc", Kind::own, {"--proc", "/proc"});
    add("/tmp", Kind::own, {"--bind", spec.tmp, "/tmp"});
    cover("/run", Kind::own);
    add("/run/current-system", Kind::own,
        {"--ro-bind-try", "/run/current-system", "/run/current-system"});
    if (std::error_code error; fs::is_regular_file(fs::symlink_status(kSystemGit, error))) {
      add(kMovedGit, Kind::own,
          {"--ro-bind", fs::exists(kMovedGit, error) ? kMovedGit : kSystemGit, kMovedGit});
      add(kSystemGit, Kind::own, {"--ro-bind", own_executable(), kSystemGit});
    }
    for (const auto& path : spec.writable) add(path, Kind::writable, {"--bind", path, path});
    for (const auto& path : spec.readable) {
      add(path, Kind::readable, {"--ro-bind-try", path, path});
      pin_parents(path);
    }
    for (const auto& path : spec.hidden) hide(path);
  }

  std::vector<std::string> options() const {
    // A path sorts after its parents, so what is deeper is mounted later.
    std::vector<std::string> result;
    for (const auto& [place, words] : mounts_) result.append_range(words);
    for (const auto& path : covers_) result.insert(result.end(), {"--remount-ro", path});
    return result;
  }

 private:
  void add(const std::string& path, Kind kind, std::vector<std::string> words) {
    mounts_[{path, kind}] = std::move(words);
  }

  /// An empty, read-only folder.
  void cover(const std::string& path, Kind kind) {
    add(path, kind, {"--tmpfs", path});
    covers_.insert(path);
  }

  /// A mount point cannot be renamed, so neither can anything above what is protected.
  void pin_parents(const fs::path& path) {
    for (auto parent = path.parent_path(); is_writable(parent) && parent.has_relative_path();
         parent = parent.parent_path()) {
      add(parent, Kind::writable, {"--bind", parent, parent});
    }
  }

  /// The longest of `folders` that holds `path`, as a length.
  static std::size_t depth_in(const std::string& path, const std::vector<std::string>& folders) {
    std::size_t depth = 0;
    for (const auto& folder : folders) {
      if (is_within(path, folder)) depth = std::max(depth, folder.size());
    }
    return depth;
  }

  bool is_writable(const std::string& path) const {
    return depth_in(path, spec_.writable) >
           std::max(depth_in(path, spec_.readable), depth_in(path, spec_.hidden));
  }

  bool is_shown(const std::string& path) const {
    const auto covered =
        std::max(depth_in(path, spec_.hidden), depth_in(path, {"/tmp", "/run", "/dev", "/proc"}));
    return std::max(depth_in(path, spec_.writable), depth_in(path, spec_.readable)) >= covered;
  }

  void hide(const fs::path& path) {
    const std::string parent = path.parent_path();
    if (!is_shown(parent) || veil(parent)) return;
    std::error_code error;
    const auto status = fs::symlink_status(path, error);
    if (!fs::exists(status) || fs::is_symlink(status)) return;
    if (fs::is_directory(status)) {
      cover(path, Kind::mask);
    } else {
      add(path, Kind::mask, {"--ro-bind", "/dev/null", path});
    }
    pin_parents(path);
  }

  /// Shows a folder as a new one that has only its other entries. A mask would not do: the kernel
  /// drops it when the host replaces the file, as git does with its credentials at each push.
  bool veil(const std::string& folder) {
    if (covers_.contains(folder)) return true;
    const bool is_bound = is_writable(folder) || std::ranges::contains(spec_.readable, folder);
    if (folder == "/" || is_bound || !is_within_any(folder, spec_.homes)) return false;
    const auto entries = entries_of(folder);
    if (entries.empty() || entries.size() > kLargestVeiled) return false;
    cover(folder, Kind::veil);
    for (const auto& entry : entries) {
      std::error_code error;
      if (std::ranges::contains(spec_.hidden, entry.native())) continue;
      const auto target = fs::read_symlink(entry, error);
      add(entry, Kind::entry,
          {error ? "--ro-bind-try" : "--symlink", error ? entry : target, entry});
    }
    return true;
  }

  const WorkerSpec& spec_;
  std::map<std::pair<std::string, Kind>, std::vector<std::string>> mounts_;
  std::set<std::string> covers_;
};

}  // namespace

std::vector<std::string> mount_options(const WorkerSpec& spec) { return MountPlan(spec).options(); }

}  // namespace rein
