#include "app/composition.hpp"

#include <set>

#include "base/environment.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "config/compose.hpp"
#include "config/plugin_folder.hpp"
#include "config/presets.hpp"
#include "config/project.hpp"
#include "config/trust.hpp"
#include "config/variables.hpp"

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

Result<> add_project(std::vector<Document>& layers, const ProjectFile& project,
                     std::vector<std::string>& warnings) {
  auto patch = parse_document(project.file.string(), project.text);
  if (!patch) return fail(patch.error());
  // The sandbox guards the project's own file, and not where a link there leads.
  if (real_path(project.file) != project.file) patch->file = project.file;
  if (project.is_trusted) {
    layers.push_back(std::move(*patch));
    return {};
  }
  return compose(layers).transform([&](const std::vector<Row>& rows) {
    auto [restrictions, has_more] = restrictions_of(*patch, rows);
    restrictions.file = patch->file;
    layers.push_back(std::move(restrictions));
    if (has_more)
      warnings.push_back(formatted(
          "Only the restrictions in {} apply. To use the rest, read it and run: rein trust",
          project.file.string()));
  });
}

/// Has `add` put a project's layers on, and then the deny rules so far again.
Result<> keeping_deny_rules(std::vector<Document>& layers, const std::function<Result<>()>& add) {
  const auto rules = compose(layers).transform(deny_rules_of);
  if (!rules) return fail(rules.error());
  return add().transform([&] { layers.push_back(*rules); });
}

/// Switches off all that runs code of the user's or a project's.
void make_safe(std::vector<Row>& rows) {
  for (auto& row : rows) {
    if (row.name != kExternalPlugin && row.name != "hooks" && row.name != "mcp") continue;
    row.disabled = true;
    row.origins["disabled"] = kSafeMode;
  }
}

/// Makes a path, or each in a list, absolute.
void anchor(Json& paths, const std::filesystem::path& folder) {
  for (auto& path : paths.is_array() ? std::span<Json>(paths.get_array()) : std::span(&paths, 1)) {
    if (!text_of(path).empty()) path = (folder / with_home(text_of(path))).string();
  }
}

/// The process may have another folder, as when it serves an editor.
void anchor_paths(std::vector<Row>& rows, const std::filesystem::path& folder) {
  for (auto& row : rows) {
    if (row.name != "sandbox" && row.name != kExternalPlugin) continue;
    if (auto* paths = row.config.if_contains(row.name == "sandbox" ? "addDirs" : "path"))
      anchor(*paths, folder);
  }
}

}  // namespace

Result<std::vector<Document>> Settings::user_layers(const std::filesystem::path& home) const {
  const auto& arguments = invocation_.arguments;
  const auto profile = arguments.has("--profile") ? arguments.text("--profile") : kDefaultProfile;
  auto layers = load_layers({home, profile, is_safe()});
  if (!layers) return layers;
  const auto preset =
      load_preset(home, arguments.has("--preset") ? arguments.text("--preset") : kDefaultPreset);
  if (!preset) return preset;
  layers->append_range(*preset);
  return layers;
}

/// Fails for one that was in use and has changed: to drop it now would drop any guard in it.
Result<> Settings::note_trust(const ProjectFile& file) {
  if (file.is_trusted) trusted_.insert(file.file);
  if (file.is_trusted || !trusted_.contains(file.file)) return {};
  return fail(kBadConfig, "{} has changed. To use it, read it and run: rein trust",
              file.file.string());
}

Result<> Settings::add_plugins(std::vector<Document>& layers, const std::filesystem::path& home) {
  const auto folders = find_project_files(kProjectPlugins, is_demo() ? "" : folder_, home);
  if (!folders) return fail(folders.error());
  for (const auto& folder : *folders) {
    if (auto noted = note_trust(folder); !noted) return noted;
    if (!folder.is_trusted) {
      const auto advice =
          folder.problem.empty() ? "To use them, read them and run: rein trust" : folder.problem;
      if ((!folder.text.empty() || !folder.problem.empty()) && !is_safe())
        warnings_.push_back(
            formatted("The plugins in {} do not run. {}", folder.file.string(), advice));
      continue;
    }
    auto added = keeping_deny_rules(layers, [&] {
      return load_plugin_folder(folder.file, "project-plugin-", is_safe())
          .transform([&](std::vector<Document> patches) {
            for (auto& patch : patches) layers.emplace_back(std::move(patch)).file.clear();
          });
    });
    if (!added) return added;
  }
  return {};
}

Result<> Settings::add_patches(std::vector<Document>& layers, const std::filesystem::path& home) {
  const auto projects = find_project_files(kProjectPatch, is_demo() ? "" : folder_, home);
  if (!projects) return fail(projects.error());
  for (const auto& project : *projects) {
    auto added = note_trust(project).and_then([&] {
      return keeping_deny_rules(layers, [&] { return add_project(layers, project, warnings_); });
    });
    if (!added) return added;
  }
  return {};
}

Result<> Settings::add_flags(std::vector<Document>& layers) {
  auto& piped = *invocation_.piped;
  for (const auto& file : invocation_.arguments.all("--patch")) {
    auto patch = piped.contains(file) ? piped.at(file) : load_document(file);
    if (!patch) return fail(patch.error());
    if (std::error_code error; !std::filesystem::is_regular_file(file, error)) {
      patch->file.clear();
      piped[file] = *patch;
    }
    layers.push_back(std::move(*patch));
  }
  layers.push_back({.value = invocation_.rows, .origins = {{"", "the option rows"}}});
  for (auto setting : invocation_.settings) {
    if (std::error_code error; std::string_view(setting.key) == "addDirs")
      anchor(setting.value, std::filesystem::current_path(error));
    layers.push_back(patch_for(setting));
  }
  if (!is_demo()) return {};
  layers.push_back(built_in_bundle("demo-checks").value());
  // The demo's adapter is the last row, so it is the default only if no other is usable.
  return rein::compose(layers).transform([&](const std::vector<Row>& rows) {
    if (!std::ranges::contains(rows, "llm-replay", &Row::name))
      layers.push_back(built_in_bundle("demo").value());
  });
}

Result<Composition> Settings::compose() {
  warnings_.clear();
  const auto home = rein_home();
  auto layers = home.and_then(std::bind_front(&Settings::user_layers, this));
  auto written = layers.and_then([&](auto&) { return add_plugins(*layers, *home); })
                     .and_then([&] { return add_patches(*layers, *home); })
                     .and_then([&] { return add_flags(*layers); })
                     .and_then([&] { return rein::compose(*layers); });
  if (written && is_safe()) make_safe(*written);
  auto rows =
      written.and_then([](auto& each) { return with_variables(each, environment_variable); });
  if (!rows) return fail(rows.error());
  anchor_paths(*rows, folder_);
  Composition composition{
      std::move(*rows), std::move(*written), {}, {trusted_.begin(), trusted_.end()}, warnings_};
  for (auto& layer : *layers) {
    if (!layer.file.empty())
      composition.sources[std::filesystem::absolute(layer.file)] = std::move(layer.value);
  }
  return composition;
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
