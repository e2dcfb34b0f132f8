#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/document.hpp"

namespace rein {

inline constexpr const char* kDefaultProfile = "default";

struct LayerChoice {
  std::filesystem::path home;
  std::string profile = kDefaultProfile;
  std::vector<std::string> patch_files;
};

/// The patches to compose, weakest first: the profile's bundles, the profile's patch, the home
/// patch, and each patch file.
Result<std::vector<Document>> load_layers(const LayerChoice& choice);

/// A bundle of the executable's own, such as "base".
Result<Document> built_in_bundle(std::string_view name);

}  // namespace rein
