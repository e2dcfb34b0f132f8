#include "plugins/providers/sandbox/linked_settings.hpp"

#include "base/links.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

/// Settings lie at most two deep. A plugin that runs has its own files guarded at any depth.
constexpr int kLevels = 3;

void gather_links(const fs::directory_entry& entry, int levels, std::vector<fs::path>& links) {
  std::error_code error;
  if (entry.is_symlink(error)) links.push_back(entry);
  const auto name = entry.path().filename().native();
  if (levels == 0 || name.starts_with('.') || name == "node_modules" || !entry.is_directory(error))
    return;
  for (fs::directory_iterator each(entry, error); !error && each != end(each);
       each.increment(error))
    gather_links(*each, levels - 1, links);
}

std::vector<fs::path> links_in(const fs::path& home) {
  std::vector<fs::path> links;
  std::error_code error;
  for (const auto* name : {"plugins", "profiles", "presets", "bundles"})
    gather_links({home / name, error}, kLevels, links);
  for (const auto* name : {"rein.patch.yml", "model.patch.yml", "hooks.json", "mcp.json", "mcp",
                           "projects", "plugin-cache"}) {
    if (fs::is_symlink(home / name, error)) links.push_back(home / name);
  }
  return links;
}

/// The nearest path above `place` that exists.
fs::path holder_of(const fs::path& place) {
  auto holder = place.parent_path();
  for (std::error_code error; holder.has_relative_path() && !fs::exists(holder, error);)
    holder = holder.parent_path();
  return holder;
}

}  // namespace

LinkedSettings linked_settings(const fs::path& home, const std::vector<std::string>& writable) {
  LinkedSettings found;
  const auto real_home = real_path(home);
  for (const auto& link : links_in(real_home)) {
    for (const auto& place : places_behind(link)) {
      if (is_within(place, real_home)) continue;
      for (const auto& folder : writable) {
        if (is_within(folder, place)) found.guarded.insert(folder);
      }
      if (!is_within_any(place, writable)) continue;
      std::error_code error;
      const auto status = fs::symlink_status(place, error);
      if (fs::exists(status) && !fs::is_symlink(status)) {
        found.guarded.insert(real_path(place));
        continue;
      }
      found.loose.insert(place);
      const auto holder = holder_of(place).native();
      if (std::ranges::contains(writable, holder) && !found.guarded.contains(holder)) {
        found.problem = formatted(
            "The link {} leads to {}, which the agent could make or replace, and so choose what "
            "rein runs next. Point the link straight at something that exists, or remove it.",
            link.string(), place);
      } else {
        found.guarded.insert(holder);
      }
    }
  }
  return found;
}

}  // namespace rein
