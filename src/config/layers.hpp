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
};

/// The user's own patches, weakest first: the profile's bundles, its patch, and the home patch.
Result<std::vector<Document>> load_layers(const LayerChoice& choice);

/// A bundle of the executable's own, such as "base".
Result<Document> built_in_bundle(std::string_view name);

}  // namespace rein
