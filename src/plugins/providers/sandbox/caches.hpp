#pragma once

#include <filesystem>

#include "seams/subprocess.hpp"

namespace rein {

/// Points package managers and compilers at `folder`, since their own caches are read-only in the
/// sandbox: the host would run what was put there. What those already hold stays usable offline
/// where the tool allows it. Blocks.
void redirect_caches(Environment& environment, const std::filesystem::path& folder,
                     const std::filesystem::path& workspace);

}  // namespace rein
