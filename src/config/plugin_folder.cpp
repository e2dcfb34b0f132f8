#include "config/plugin_folder.hpp"

#include <unistd.h>

#include "base/paths.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool is_folder(const fs::path& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

/// As the value of a setting, in which it is not to be read as a variable.
std::string literal(const fs::path& path) { return replaced(path.native(), "${env:", "$${env:"); }

Result<Document> bundle_in(const fs::path& folder) {
  return load_document(folder / kBundlePatch).transform([&](Document patch) {
    const auto quoted = json_text(Json(literal(folder)));
    patch.value = parse_json(replaced(json_text(patch.value), "${folder}",
                                      quoted.substr(1, quoted.size() - 2)))
                      .value();
    return patch;
  });
}

/// The rows that a bundle inserts, disabled, since the user's patches may name them.
Document stand_ins_for(const Document& bundle) {
  JsonArray rows;
  for (const auto& entry : bundle.value.is_array() ? bundle.value.get_array() : JsonArray()) {
    const auto& inserted = member(entry, "insert");
    for (const auto& row : inserted.is_array() ? inserted.get_array() : JsonArray())
      rows.emplace_back(
          JsonObject{{"id", member(row, "id")}, {"name", kExternalPlugin}, {"disabled", true}});
  }
  return {JsonArray(1, JsonObject{{"insert", std::move(rows)}}), {{"", bundle.file}}};
}

}  // namespace

bool is_script(const fs::path& file) {
  const auto name = lowered(file.filename().native());
  return !name.ends_with(".d.ts") &&
         std::ranges::contains(std::array{".ts", ".js", ".mts", ".mjs", ".cjs"},
                               fs::path(name).extension());
}

fs::path entry_of(const fs::path& folder) {
  for (const auto* name : {kPluginManifest, "plugin.yaml", "plugin.ts", "plugin.js", "plugin.py"}) {
    if (std::error_code error; is_file(folder / name) || fs::is_symlink(folder / name, error))
      return folder / name;
  }
  return {};
}

bool is_plugin(const fs::path& path) {
  const auto name = lowered(path.filename().native());
  if (name.starts_with('.') || name.starts_with('#') || name.ends_with('~')) return false;
  if (is_folder(path)) return !entry_of(path).empty() || is_file(path / kBundlePatch);
  // One that cannot run is still one, so that it is named, and denies if it is a guard.
  return is_script(path) || name.ends_with(".py") || name.ends_with(".sh") ||
         (!path.has_extension() && ::access(path.c_str(), X_OK) == 0);
}

std::string plugin_name(const fs::path& path) {
  return is_folder(path) ? path.filename() : path.stem();
}

Result<std::vector<Document>> load_plugin_folder(const fs::path& folder, std::string_view prefix,
                                                 bool is_safe) {
  std::vector<Document> rows;
  std::vector<Document> bundles;
  std::set<std::string> ids;
  for (const auto& path : entries_of(folder)) {
    if (!is_plugin(path)) continue;
    if (!is_folder(path) || !entry_of(path).empty()) {
      auto id = formatted("{}{}", prefix, plugin_name(path));
      if (!ids.insert(id).second) id += path.extension();
      const JsonObject row{
          {"id", id}, {"name", kExternalPlugin}, {"config", JsonObject{{"path", literal(path)}}}};
      rows.push_back({.value = JsonArray(1, JsonObject{{"insert", JsonArray(1, row)}}),
                      .origins = {{"", path}},
                      .file = path});
    }
    if (!is_file(path / kBundlePatch)) continue;
    auto bundle = bundle_in(path);
    if (is_safe && bundle) bundles.push_back(stand_ins_for(*bundle));
    if (is_safe) continue;
    if (!bundle)
      return fail(kBadConfig, "{} To start without plugins, use --safe-mode.",
                  bundle.error().message);
    bundles.push_back(std::move(*bundle));
  }
  rows.append_range(bundles);
  return rows;
}

}  // namespace rein
