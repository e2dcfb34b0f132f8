#include "frontends/manage/plugins.hpp"
#include "base/embedded.hpp"
#include "base/environment.hpp"
#include "base/ids.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "config/compose.hpp"
#include "config/layers.hpp"
#include "config/plugin_folder.hpp"
#include "config/variables.hpp"
#include "io/child_process.hpp"
#include "kernel/dispatch.hpp"
#include "seams/reloading.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

constexpr Option kNameOption{"NAME", Takes::one, "", "The plugin's name"};

struct Example {
  std::string_view kind;
  const char* file;
  /// The name in it that has to differ between plugins.
  const char* own_name;
};

constexpr auto kExamples = std::to_array<Example>({{"tool", "word-count.ts", "word_count"},
                                                   {"policy", "house-rules.ts", "house_rules"},
                                                   {"python", "notes.py", "notes"}});

Result<fs::path> plugin_folder() {
  return rein_home().transform([](const fs::path& home) { return home / "plugins"; });
}

std::vector<fs::path> installed(const fs::path& folder) {
  auto paths = entries_of(folder);
  std::erase_if(paths, std::not_fn(is_plugin));
  return paths;
}

/// Where a plugin of that name goes, if none has it yet.
Result<fs::path> free_place(const std::string& name, const fs::path& extension) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; };
  if (name.empty() || name.size() > 48 || !std::ranges::all_of(name, is_plain))
    return fail(kBadConfig,
                "\"{}\" cannot be a plugin's name, which is up to 48 letters, digits, - and _. For "
                "add, give one with --name.",
                name);
  return plugin_folder().and_then([&](const fs::path& folder) -> Result<fs::path> {
    auto place = folder / (name + extension.native());
    std::error_code error;
    if (!std::ranges::contains(installed(folder), name, plugin_name) &&
        !fs::exists(fs::symlink_status(place, error)))
      return place;
    return fail(
        kBadConfig,
        "There is a plugin {0} already. Choose another name, or first run: rein plugin remove {0}",
        name);
  });
}

Task<Result<ExitCode>> create(Invoked& invoked) {
  const auto name = invoked.arguments.text("NAME");
  const auto kind =
      invoked.arguments.has("--kind") ? lowered(invoked.arguments.text("--kind")) : "tool";
  const auto* example = std::ranges::find(kExamples, kind, &Example::kind);
  if (example == kExamples.end()) co_return fail(kBadConfig, "--kind is tool, policy or python.");
  const auto place = free_place(name, fs::path(example->file).extension());
  if (!place) co_return fail(place.error());
  auto saved =
      save_setting(*place, replaced(embedded(std::string("examples/plugins/") + example->file),
                                    example->own_name, replaced(name, "-", "_")));
  if (saved && is_script(*place))
    saved = save_setting(place->parent_path() / "rein.d.ts", embedded("sdk/plugin/rein.d.ts"));
  if (!saved) co_return fail(saved.error());
  co_return done_after(co_await invoked.print(
      formatted("Wrote {}. It is in use, and rein takes up each edit before the next turn.\n",
                place->string())));
}

bool is_git_address(const std::string& source) {
  return source.contains("://") || (source.contains(':') && source.find(':') < source.find('/'));
}

Task<Result<>> clone(std::string address, std::string ref, fs::path place, Stop stop) {
  auto environment = own_environment();
  const auto git = program_on(environment["PATH"], "git");
  if (!git)
    co_return fail(kBadConfig, "git is not on PATH. Install it, or add the plugin from a folder.");
  environment["GIT_TERMINAL_PROMPT"] = "0";
  std::vector<std::string> argv{"git", "clone", "--quiet", "--depth=1", "--", address, place};
  if (!ref.empty()) argv.insert(argv.begin() + 2, "--branch=" + ref);
  const auto child = ChildProcess::spawn({.program = *git,
                                          .argv = argv,
                                          .environment = assignments_of(environment),
                                          .cwd = "/",
                                          .merge_output = true});
  if (!child) co_return fail(kInternal, "git could not be run: {}.", errno_text(child.error()));
  std::string output;
  while (const auto more = co_await (*child)->read(stop))
    output = std::string(tail_of(output.append(more->bytes), 2000));
  if ((*child)->exit_code() == 0) co_return {};
  co_return fail("GIT_FAILED", "It could not be cloned. {}", trimmed(output));
}

/// Links are followed, so that nothing which runs stays where an agent could change it.
Result<> copy_to(const fs::path& source, const fs::path& place) {
  if (is_within(real_path(place), source.native()))
    return fail(kBadConfig, "{} holds rein's own plugins. Name one plugin.", source.string());
  std::error_code error;
  fs::copy(source, place, fs::copy_options::recursive, error);
  if (error)
    return fail("STORAGE", "{} could not be copied: {}.", source.string(), error.message());
  return {};
}

/// Whether rein would still start with the patches of the plugins in `folder`.
Result<> check_patches(const fs::path& folder, std::span<const Plugin> catalog) {
  auto layers = rein_home().and_then([](const fs::path& home) { return load_layers({home}); });
  const auto added =
      layers.and_then([&](auto&) { return load_plugin_folder(folder, "plugin-", false); });
  if (!added) return fail(added.error());
  // Before the user's own patches, which may have settings for it already.
  const auto own = std::ranges::find_if(
      *layers, [](const Document& each) { return each.file.parent_path() == rein_home(); });
  layers->insert_range(own, *added);
  const auto rows = compose(*layers);
  if (!rows) return fail(rows.error());
  // The user may set a variable only once the plugin is there.
  const auto filled = with_variables(*rows, environment_variable);
  if (!filled) return {};
  return plan_mounting(*filled, catalog, *Scope::root({})).transform([](auto&&) {});
}

Result<std::vector<Row>> users_rows() {
  return rein_home()
      .and_then([](const fs::path& home) { return load_layers({home}); })
      .and_then([](const auto& layers) { return compose(layers); });
}

Task<Result<ExitCode>> add(Invoked& invoked) {
  const auto given = invoked.arguments.text("SOURCE");
  const fs::path path = real_path(with_home(given));
  std::error_code error;
  const bool is_local = fs::exists(path, error);
  if (!is_local && !is_git_address(given))
    co_return fail(kBadConfig, "{} is no file, folder or git address.", given);
  const auto usual = is_local
                         ? plugin_name(path)
                         : fs::path(split(replaced(given, ":", "/"), '/').back()).stem().string();
  const auto name = invoked.arguments.has("--name") ? invoked.arguments.text("--name") : usual;
  const auto place = free_place(name, fs::is_regular_file(path, error) ? path.extension() : "");
  if (!place) co_return fail(place.error());
  // Out of sight until it is whole, since a running rein would load it.
  const auto draft = place->parent_path() / ("." + random_id()) / place->filename();
  std::ignore = make_private_folders(draft.parent_path());
  const auto check = [&](const fs::path& found) -> Result<> {
    if (is_plugin(found)) return {};
    return fail(kBadConfig,
                "{} is no plugin. One is a .ts, .js or .py file, a program, or a folder with a "
                "plugin.yml, a plugin.ts or a rein.patch.yml.",
                given);
  };
  auto added = is_local ? check(path).and_then([&] { return copy_to(path, draft); })
                        : co_await clone(given, invoked.arguments.text("--ref"), draft,
                                         invoked.stops.interrupt);
  added = added.and_then([&] { return check(draft); }).and_then([&] {
    return check_patches(draft.parent_path(), invoked.catalog);
  });
  if (added) fs::rename(draft, *place, error);
  remove_tree(draft.parent_path());
  if (!added) co_return fail(added.error());
  if (!fs::exists(*place, error))
    co_return fail("STORAGE", "{} could not be written.", place->string());
  co_return done_after(co_await invoked.print(formatted(
      "Added {} as {}. It runs with your rights, outside the sandbox.\n", name, place->string())));
}

Task<Result<ExitCode>> list(Invoked& invoked) {
  std::vector<PluginState> plugins;
  emit(*invoked.scope, kListPlugins, plugins);
  for (const auto& path : installed(plugin_folder().value_or(""))) {
    std::error_code error;
    auto found = std::ranges::find(plugins, path.native(), &PluginState::path);
    if (found == plugins.end()) {
      const bool has_code = !fs::is_directory(path, error) || !entry_of(path).empty();
      found =
          plugins.insert(found, {plugin_name(path), path, has_code ? "Its row is disabled." : ""});
    }
    if (fs::exists(path / kBundlePatch, error)) found->adds.emplace_back("a patch");
  }
  std::string text = plugins.empty() && !invoked.wants_json()
                         ? formatted("{}\n", std::string_view(kNoPlugins))
                         : "";
  for (const auto& plugin : plugins)
    text += (invoked.wants_json() ? json_text(to_json(plugin)) : plugin.text()) + '\n';
  co_return done_after(co_await invoked.print(std::move(text)));
}

Task<Result<ExitCode>> remove(Invoked& invoked) {
  const auto name = invoked.arguments.text("NAME");
  const auto folder = plugin_folder();
  if (!folder) co_return fail(folder.error());
  const auto paths = installed(*folder);
  const auto found = std::ranges::find(paths, name, plugin_name);
  if (found == paths.end())
    co_return fail(kBadConfig, "{} has no plugin \"{}\". {}", folder->string(), name,
                   suggestion(name, {std::from_range, paths | std::views::transform(plugin_name)}));
  // It may be the only copy of the user's own work.
  const auto kept = *folder / ".removed" /
                    formatted("{}-{}", random_id().substr(0, 6), found->filename().native());
  std::ignore = make_private_folders(kept.parent_path());
  std::error_code error;
  const bool was_whole = users_rows().has_value();
  fs::rename(*found, kept, error);
  if (error)
    co_return fail("STORAGE", "{} could not be moved: {}.", found->string(), error.message());
  if (const auto rows = users_rows(); was_whole && !rows) {
    fs::rename(kept, *found, error);
    if (!error)
      co_return fail(
          kBadConfig,
          "rein would not start without {}, so it stays. First take out the settings for it.\n{}",
          name, rows.error().message);
  }
  co_return done_after(co_await invoked.print(
      formatted("Removed {}. Its files are now at {}.\n", name, kept.string())));
}

}  // namespace

std::vector<Subcommand> plugin_commands() {
  return {
      {"plugin", "Plugins of your own"},
      {"plugin new",
       "Start a plugin from an example",
       &create,
       Setup::none,
       {},
       {kNameOption,
        {"--kind", Takes::one, "KIND", "tool (the default), policy or python",
         "tool policy python"}}},
      {"plugin add",
       "Install a plugin or a bundle",
       &add,
       Setup::none,
       {},
       {{"SOURCE", Takes::one, "", "A file, a folder or a git address"},
        {"--name", Takes::one, "NAME", "If not that of the source"},
        {"--ref", Takes::one, "REF", "The branch or tag to clone"}}},
      {"plugin list",
       "Load each plugin, and say what it adds",
       &list,
       Setup::agent,
       {},
       {kJsonFlag}},
      {"plugin remove", "Take a plugin out of use", &remove, Setup::none, {}, {kNameOption}},
  };
}

}  // namespace rein
