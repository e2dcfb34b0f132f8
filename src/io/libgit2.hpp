// The two things that rein has libgit2 do. Both block, and load it on first use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace rein {

/// The hunks of a unified diff. There are none if either side is binary.
Result<std::string> line_diff(std::string_view before, std::string_view after);

/// The paths in one of git's index files, sorted. None if it cannot be read. It opens no
/// repository, so nothing that one configures is run.
std::vector<std::string> tracked_paths(const std::string& index_file);

}  // namespace rein
