#include "base/environment.hpp"

#include <cstdlib>

#include "base/text.hpp"

namespace rein {

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  const auto text = trimmed(value ? value : "");
  return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

Result<std::filesystem::path> rein_home() {
  if (const auto home = environment_variable("REIN_HOME")) return std::filesystem::absolute(*home);
  if (const auto home = environment_variable("HOME")) {
    return std::filesystem::absolute(*home) / ".rein";
  }
  return fail(kBadConfig, "Neither REIN_HOME nor HOME is set. Set one to a folder for sessions.");
}

}  // namespace rein
