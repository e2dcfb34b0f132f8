#include "base/environment.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "base/text.hpp"

namespace rein {

Environment own_environment() {
  Environment variables;
  for (char* const* entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::vector<const char*> own_variables(const Environment& except) {
  std::vector<const char*> variables;
  std::string name;
  for (char* const* entry = environ; *entry; ++entry) {
    const char* equals = std::strchr(*entry, '=');
    if (equals && !except.contains(name.assign(*entry, static_cast<std::size_t>(equals - *entry))))
      variables.push_back(*entry);
  }
  return variables;
}

std::vector<std::string> assignments_of(const Environment& environment) {
  std::vector<std::string> assignments;
  assignments.reserve(environment.size());
  for (const auto& [name, value] : environment) {
    auto& text = assignments.emplace_back();
    text.reserve(name.size() + 1 + value.size());
    text.append(name).append(1, '=').append(value);
  }
  return assignments;
}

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
