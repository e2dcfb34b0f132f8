#pragma once

#include <set>
#include <string>
#include <vector>

namespace rein {

/// Where the repositories around some folders keep what git would run, as real paths.
struct GitLayout {
  /// Each is read-only as a whole, and git writes to it through the broker.
  std::set<std::string> repositories;
  /// `.git` files, and the hooks and included config that lie in a working tree.
  std::set<std::string> files;

  /// Adds those of each folder, of the folders up to three levels under it, and of their submodules
  /// and worktrees. One that lies outside the folders counts only with `may_reach_out`, and only if
  /// it names the working tree as its own: a `.git` file is anybody's to write.
  void add(const std::vector<std::string>& folders, bool may_reach_out);
};

}  // namespace rein
