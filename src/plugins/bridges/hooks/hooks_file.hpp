#pragma once

#include <string>
#include <vector>

#include "plugins/bridges/hooks/hook.hpp"

namespace rein {

struct HooksFile {
  HookList hooks;
  /// Sentences on what the file has and rein does not act on.
  std::vector<std::string> warnings;
  bool disables_all = false;
};

/// Takes a whole settings file of Claude Code. `project` is as in `Hook`.
Result<HooksFile> parse_hooks(const std::string& path, const std::string& bytes,
                              const std::string& project);

}  // namespace rein
