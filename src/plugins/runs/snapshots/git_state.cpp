#include "plugins/runs/snapshots/git_state.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <climits>

#include "base/text.hpp"
#include "io/libgit2.hpp"
#include "plugins/runs/snapshots/version.hpp"

namespace rein {

namespace fs = std::filesystem;

std::optional<fs::path> top_of_repository(fs::path folder) {
  for (std::error_code error; !fs::exists(folder / ".git", error); folder = folder.parent_path()) {
    if (!folder.has_relative_path()) return std::nullopt;
  }
  return folder;
}

fs::path git_folder_of(const fs::path& top) {
  constexpr std::string_view kPointer = "gitdir:";
  const auto pointer = look_at(top / ".git", PATH_MAX).bytes;
  return pointer.starts_with(kPointer)
             ? top / trimmed(std::string_view(pointer).substr(kPointer.size()))
             : top / ".git";
}

std::string head_state(const fs::path& git_folder) {
  std::string state;
  for (const auto* name : {"/HEAD", "/logs/HEAD"}) {
    struct stat status{};
    ::stat((git_folder.native() + name).c_str(), &status);
    state += formatted("{} {} {} ", status.st_ino, status.st_size, nanoseconds(status.st_mtim));
  }
  return state;
}

bool TrackedFiles::has_any_at(std::string_view path) const {
  std::call_once(is_read_, [this] {
    const auto index = git_folder_of(top_) / "index";
    if (std::error_code error; fs::is_regular_file(index, error)) paths_ = tracked_paths(index);
  });
  const std::string name(path.substr(top_ == "/" ? 1 : top_.size() + 1));
  const auto inside = std::ranges::lower_bound(paths_, name + '/');
  return std::ranges::binary_search(paths_, name) ||
         (inside != paths_.end() && inside->starts_with(name + '/'));
}

}  // namespace rein
