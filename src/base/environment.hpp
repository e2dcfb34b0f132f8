#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"

namespace rein {

using Environment = std::map<std::string, std::string>;

Environment own_environment();

/// This process's variables as "NAME=value", in their order and without those that `except` names.
/// Nothing is copied, so they last only until the environment is changed.
std::vector<const char*> own_variables(const Environment& except);

/// Each as "NAME=value".
std::vector<std::string> assignments_of(const Environment& environment);

/// The variable's value without surrounding white space. An empty one counts as unset.
std::optional<std::string> environment_variable(const std::string& name);

/// `$REIN_HOME`, else `~/.rein`, as an absolute path. It need not exist.
Result<std::filesystem::path> rein_home();

}  // namespace rein
