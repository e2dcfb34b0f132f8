// Rein's home is hidden from the agent, but a link there may lead to where the agent can write.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace rein {

struct LinkedSettings {
  /// Real paths that have to be read-only.
  std::set<std::string> guarded;
  /// Links on the way, and targets that are absent. No mount covers these, so their folder is in
  /// `guarded`.
  std::set<std::string> loose;
  /// For the user, if one of `loose` lies right in a writable folder, which cannot be guarded.
  std::string problem;
};

/// What, in the `writable` folders, decides what a later start runs on the host. Blocks.
LinkedSettings linked_settings(const std::filesystem::path& home,
                               const std::vector<std::string>& writable);

}  // namespace rein
