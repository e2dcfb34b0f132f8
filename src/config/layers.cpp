#include "config/layers.hpp"

#include "base/embedded.hpp"
#include "base/environment.hpp"
#include "base/fields.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "config/compose.hpp"
#include "config/plugin_folder.hpp"

namespace rein {
namespace {

using std::filesystem::path;

constexpr std::string_view kPatchFile = "rein.patch.yml";

struct Profile {
  std::vector<std::string> bundles{"base", "coding"};

  static void describe(Fields<Profile>& fields) {
    fields.optional("bundles", &Profile::bundles, "Bundles to stack, weakest first.");
  }
};

/// True also for a file that is there but out of reach, so that reading it says why.
bool is_present(const path& file) {
  std::error_code error;
  return std::filesystem::symlink_status(file, error).type() !=
         std::filesystem::file_type::not_found;
}

std::vector<std::string> stems_in(const path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> built_in_names() {
  std::vector<std::string> names;
  for (const auto& file : embedded_files()) {
    if (path(file.path).parent_path() == "bundles") names.push_back(path(file.path).stem());
  }
  return names;
}

Result<Document> load_bundle(const path& home, const std::string& name, const std::string& origin) {
  auto names = built_in_names();
  if (std::ranges::contains(names, name)) return built_in_bundle(name);
  const auto file = home / "bundles" / (name + ".yml");
  if (is_present(file)) return load_document(file);
  names.append_range(stems_in(home / "bundles"));
  return fail(kBadConfig, "{}: There is no bundle \"{}\". {}", origin, name,
              suggestion(name, names));
}

Result<std::vector<Document>> load_bundles(const path& home, const path& profile_folder) {
  const auto file = profile_folder / "profile.yml";
  const auto document = is_present(file) ? load_document(file) : Document{};
  if (!document) return fail(document.error());
  const auto profile = document->value.is_null() ? Profile{} : from_json<Profile>(document->value);
  if (!profile) {
    return fail(kBadConfig, "{}: {}", origin_of(document->origins, profile.error().path),
                profile.error().message());
  }
  std::vector<Document> bundles;
  for (const auto& name : profile->bundles) {
    const auto origin = origin_of(document->origins, formatted("bundles.{}", bundles.size()));
    auto bundle = load_bundle(home, name, origin);
    if (!bundle) return fail(bundle.error());
    bundles.push_back(std::move(*bundle));
  }
  return bundles;
}

}  // namespace

Result<Document> built_in_bundle(std::string_view name) {
  const auto file = formatted("bundles/{}.yml", name);
  return parse_document("built-in " + file, std::string(embedded(file)));
}

Result<std::vector<Document>> load_layers(const LayerChoice& choice) {
  const auto profile = choice.home / "profiles" / choice.profile;
  if (choice.profile != kDefaultProfile && !is_present(profile)) {
    auto names = stems_in(choice.home / "profiles");
    if (!std::ranges::contains(names, kDefaultProfile)) names.emplace_back(kDefaultProfile);
    return fail(kBadConfig, "There is no profile \"{}\": {} does not exist. {}", choice.profile,
                profile.string(), suggestion(choice.profile, names));
  }
  auto layers = load_bundles(choice.home, profile);
  if (!layers) return layers;

  const auto plugins = load_plugin_folder(choice.home / "plugins", "plugin-", choice.is_safe);
  if (!plugins) return plugins;
  for (const auto& patch : *plugins) {
    layers->push_back(patch);
    if (choice.is_safe && !compose(*layers)) layers->pop_back();
  }
  std::vector<path> files;
  if (is_present(choice.home / kModelFile)) files.push_back(choice.home / kModelFile);
  for (const auto& folder : {profile, choice.home}) {
    if (is_present(folder / kPatchFile)) files.push_back(folder / kPatchFile);
    if (const auto misnamed = folder / "rein.patch.yaml"; is_present(misnamed)) {
      return fail(kBadConfig, "{} would not be read. Rename it to {}.", misnamed.string(),
                  kPatchFile);
    }
  }

  for (const auto& file : files) {
    auto patch = load_document(file);
    if (!patch) return fail(patch.error());
    layers->push_back(std::move(*patch));
  }
  return layers;
}

Result<> save_setting(const path& file, std::string_view text) {
  const auto written = write_private_file(file, text);
  if (written) return {};
  return fail("STORAGE", "{} could not be written: {}.", file.string(),
              errno_text(written.error()));
}

Result<path> save_default_model(const std::string& model, const std::string& effort) {
  // A provider's list gave the name, so it is not to be read as a variable.
  JsonObject settings{{"model", replaced(model, "${env:", "$${env:")}};
  if (!effort.empty()) settings["effort"] = effort;
  return rein_home().and_then([&](const path& home) {
    const auto entry = json_text(JsonObject{{"id", "llm"}, {"merge", settings}});
    return save_setting(home / kModelFile, formatted("- {}\n", entry)).transform([&] {
      return home / kModelFile;
    });
  });
}

}  // namespace rein
