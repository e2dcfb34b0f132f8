#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rein {

/// Each link on the way to an absolute `path`, and then where it leads. Whoever can write at any of
/// these decides what it holds.
std::vector<std::string> places_behind(const std::filesystem::path& path);

}  // namespace rein
