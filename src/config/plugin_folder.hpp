// The plugins and bundles that a folder holds, as patches.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/document.hpp"

namespace rein {

/// The plugin that every row of such a folder has.
inline constexpr const char* kExternalPlugin = "external";
/// In a folder: how to start its plugin, and a patch.
inline constexpr const char* kPluginManifest = "plugin.yml";
inline constexpr const char* kBundlePatch = "rein.patch.yml";

bool is_script(const std::filesystem::path& file);
/// The file of a plugin's folder that says what to run: its manifest, or a script. Empty for none.
std::filesystem::path entry_of(const std::filesystem::path& folder);
/// Whether it is a script, a Python file, a program, or a folder with an entry or a patch.
bool is_plugin(const std::filesystem::path& path);
std::string plugin_name(const std::filesystem::path& path);

/// For each plugin in `folder`, its row, whose id is `prefix` and its name, and any patch that it
/// brings, in which "${folder}" stands for its own. With `is_safe`, the patches are left out.
Result<std::vector<Document>> load_plugin_folder(const std::filesystem::path& folder,
                                                 std::string_view prefix, bool is_safe);

}  // namespace rein
