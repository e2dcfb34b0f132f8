// The files by which a project configures rein, and whether the user has trusted them. Anybody who
// can change the project can write them.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace rein {

inline constexpr std::string_view kProjectPatch = ".rein/rein.patch.yml";
inline constexpr std::string_view kProjectHooks = ".rein/hooks.json";
inline constexpr std::string_view kProjectServers = ".mcp.json";
inline constexpr std::string_view kProjectPlugins = ".rein/plugins";

struct ProjectFile {
  std::filesystem::path project;
  std::filesystem::path file;
  /// For a folder, the name and the content of each file in it.
  std::string text;
  /// Whether the user has trusted this very text in this very place.
  bool is_trusted = false;
  /// Why it cannot be trusted as it is, if it cannot. It then has no text.
  std::string problem;
};

/// Those of that name in `folder` and the folders above it, outermost first. What is in rein's
/// `home` is not a project's. Only a patch that cannot be read is a failure, since its restrictions
/// would apply even without trust.
Result<std::vector<ProjectFile>> find_project_files(std::string_view name,
                                                    const std::filesystem::path& folder,
                                                    const std::filesystem::path& home);
/// The same for all four names.
Result<std::vector<ProjectFile>> find_project_settings(const std::filesystem::path& folder,
                                                       const std::filesystem::path& home);

Result<> trust(const ProjectFile& file, const std::filesystem::path& home);

/// Whether the user has said that the terminal UI may work in this very folder.
bool is_trusted_folder(const std::filesystem::path& folder, const std::filesystem::path& home);
Result<> trust_folder(const std::filesystem::path& folder, const std::filesystem::path& home);

}  // namespace rein
