#include "app/composition.hpp"

#include <set>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "config/compose.hpp"
#include "config/presets.hpp"
#include "config/project.hpp"
#include "config/trust.hpp"

namespace rein {
namespace {

/// Flags are the last patch. One also enables its row, so that it is never silently ignored.
Document patch_for(const SettingFlag& setting) {
  const JsonObject entry{
      {"id", setting.row},
      {"disabled", false},
      {setting.value.is_array() ? "append" : "merge", JsonObject{{setting.key, setting.value}}}};
  return {.value = JsonArray(1, entry), .origins = {{"", setting.flag}}};
}

/// The deny rules so far, to be added again after a project's settings, which could replace them.
Document deny_rules_of(const std::vector<Row>& rows) {
  const auto row = std::ranges::find(rows, "permissions", &Row::id);
  if (row == rows.end() || !row->config.contains("deny")) return {};
  const auto origin = origin_of(row->origins, "config.deny");
  return patch_for({origin.c_str(), "permissions", "deny", row->config.at("deny")});
}

Result<> add_project(std::vector<Document>& layers, const ProjectFile& project) {
  auto patch = parse_document(project.file.string(), project.text);
  if (!patch) return fail(patch.error());
  if (project.is_trusted) {
    const auto rules = compose(layers).transform(deny_rules_of);
    if (!rules) return fail(rules.error());
    layers.insert(layers.end(), {std::move(*patch), *rules});
    return {};
  }
  return compose(layers).transform([&](const std::vector<Row>& rows) {
    auto [restrictions, has_more] = restrictions_of(*patch, rows);
    layers.push_back(std::move(restrictions));
    if (has_more)
      report({.message = formatted(
                  "Only the restrictions in {} apply. To use the rest, read it and run: rein trust",
                  project.file.string())});
  });
}

}  // namespace

Result<std::vector<Row>> rows_for(const Invocation& invocation,
                                  const std::filesystem::path& folder) {
  const bool is_demo = std::string_view(invocation.command.name) == "demo";
  const auto& arguments = invocation.arguments;
  const auto profile = arguments.has("--profile") ? arguments.text("--profile") : kDefaultProfile;
  const auto home = rein_home();
  auto layers = home.and_then([&](auto& path) { return load_layers({path, profile}); });
  const auto projects = layers.and_then(
      [&](auto&) { return find_project_files(kProjectPatch, is_demo ? "" : folder, *home); });
  if (!projects) return fail(projects.error());
  const auto preset =
      load_preset(*home, arguments.has("--preset") ? arguments.text("--preset") : kDefaultPreset);
  if (!preset) return fail(preset.error());
  layers->append_range(*preset);
  for (const auto& project : *projects) {
    if (const auto added = add_project(*layers, project); !added) return fail(added.error());
  }
  for (const auto& file : arguments.all("--patch")) {
    auto patch = load_document(file);
    if (!patch) return fail(patch.error());
    layers->push_back(std::move(*patch));
  }
  for (const auto& setting : invocation.settings) layers->push_back(patch_for(setting));
  if (is_demo) layers->push_back(built_in_bundle("demo-checks").value());
  auto rows = compose(*layers);
  // The demo's adapter is the last row, so it is the default only if no other is usable.
  if (!rows || !is_demo || std::ranges::contains(*rows, "llm-replay", &Row::name)) return rows;
  layers->push_back(built_in_bundle("demo").value());
  return compose(*layers);
}

std::vector<Row> rows_providing(std::vector<std::string_view> services, std::span<const Row> rows,
                                std::span<const Plugin> catalog) {
  std::set<const Row*> chosen;
  for (std::size_t i = 0; i < services.size(); ++i) {
    for (const auto& row : rows) {
      const auto plugin = std::ranges::find(catalog, row.name, &Plugin::name);
      // A name that is misspelt may be the provider's, and mounting it says so.
      const bool may_provide = plugin == catalog.end() || plugin->provides == services[i];
      if (may_provide && chosen.insert(&row).second && !row.disabled && plugin != catalog.end())
        services.append_range(plugin->needs);
    }
  }
  std::vector<Row> result;
  result.reserve(chosen.size());
  for (const auto* row : chosen) result.push_back(*row);
  return result;
}

}  // namespace rein
