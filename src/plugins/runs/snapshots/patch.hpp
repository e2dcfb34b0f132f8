#pragma once

#include <string>
#include <vector>

#include "plugins/runs/snapshots/vault.hpp"

namespace rein {

/// The changes of files and links in the format of `git diff`. One that cannot be shown gets a
/// sentence in `notes`. It blocks.
Result<std::string> patch_of(const std::vector<Change>& changes, const std::string& cwd,
                             Vault& vault, std::vector<std::string>& notes);

}  // namespace rein
