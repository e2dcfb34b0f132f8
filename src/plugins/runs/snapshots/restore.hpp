// Putting paths back as they were. It blocks, and never follows a link.
#pragma once

#include <string>
#include <vector>

#include "plugins/runs/snapshots/vault.hpp"

namespace rein {

/// What it would take to get each path from its `before` to its `after`, as the disk is now. A path
/// that is not as `before` has it is left alone, so nothing is lost that the vault does not hold.
std::vector<FileStep> plan_steps(const std::vector<Change>& moves, const std::string& cwd);

/// Takes the planned steps. `moves` are sorted by path.
std::vector<FileStep> take_steps(const std::vector<Change>& moves, std::vector<FileStep> planned,
                                 Vault& vault);

}  // namespace rein
