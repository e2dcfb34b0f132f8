#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/json.hpp"

namespace rein::mcp {

/// Adds that entry to the user's file or to that of a `project`, or removes the name if there is no
/// entry. All else in the file stays as it is, and so does its trust. Returns its path. Blocks.
Result<std::string> change_server_file(const std::filesystem::path& home,
                                       const std::string& project, const std::string& name,
                                       const std::optional<Json>& entry);

}  // namespace rein::mcp
