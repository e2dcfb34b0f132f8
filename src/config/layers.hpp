#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/document.hpp"

namespace rein {

/// In rein's home. `save_default_model` writes it.
inline constexpr const char* kModelFile = "model.patch.yml";
inline constexpr const char* kDefaultProfile = "default";

struct LayerChoice {
  std::filesystem::path home;
  std::string profile = kDefaultProfile;
  /// Whether to leave out the patches that plugins bring.
  bool is_safe = false;
};

/// The user's own patches, weakest first: the profile's bundles, the plugins, the saved model, the
/// profile's patch, and the home patch.
Result<std::vector<Document>> load_layers(const LayerChoice& choice);

/// A bundle of the executable's own, such as "base".
Result<Document> built_in_bundle(std::string_view name);

/// Writes one of the files that rein keeps for the user, with any folders that it needs.
Result<> save_setting(const std::filesystem::path& file, std::string_view text);

/// Makes it the model of new sessions, unless a patch names another. Returns the file that says so.
Result<std::filesystem::path> save_default_model(const std::string& model,
                                                 const std::string& effort);

}  // namespace rein
