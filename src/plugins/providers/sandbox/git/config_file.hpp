#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rein {

struct GitSetting {
  /// The section and the name are in lower case.
  std::string section;
  std::string subsection;
  std::string name;
  std::string value;
  auto operator<=>(const GitSetting&) const = default;
};

/// The syntax of git-config(1). Nothing for text that it is not sure to read as git does.
std::optional<std::vector<GitSetting>> parse_git_config(std::string_view text);

/// The values of one name in one section of a file, under any subsection.
std::vector<std::string> git_config_values(const std::filesystem::path& file,
                                           std::string_view section, std::string_view name);

/// The first setting in which `proposed` differs from `current`, apart from remotes, upstreams and
/// the author. Nothing if there is none.
std::optional<std::string> unsafe_git_change(std::string_view current, std::string_view proposed);

}  // namespace rein
