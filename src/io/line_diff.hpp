#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein {

/// The hunks of a unified diff. There are none if either side is binary. It blocks, and loads
/// libgit2 on first use.
Result<std::string> line_diff(std::string_view before, std::string_view after);

}  // namespace rein
