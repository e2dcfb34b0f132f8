#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/result.hpp"

namespace rein {

using Environment = std::map<std::string, std::string>;

Environment own_environment();

/// The variable's value without surrounding white space. An empty one counts as unset.
std::optional<std::string> environment_variable(const std::string& name);

/// `$REIN_HOME`, else `~/.rein`, as an absolute path. It need not exist.
Result<std::filesystem::path> rein_home();

}  // namespace rein
