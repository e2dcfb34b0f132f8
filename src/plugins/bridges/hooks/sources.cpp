#include "plugins/bridges/hooks/sources.hpp"

#include "base/text.hpp"
#include "config/document.hpp"
#include "config/trust.hpp"

namespace rein {
namespace {

std::string line_of(const Hook& hook) {
  return formatted("  {}{}{}: {}{}", name_of(hook.event),
                   hook.matcher.empty() ? "" : ' ' + hook.matcher,
                   hook.condition.empty() ? "" : " if " + hook.condition, hook.label(),
                   std::string_view(hook.is_async ? " (in the background)" : ""));
}

}  // namespace

Result<> HookSources::Source::take(const Result<std::string>& now, const std::string& project) {
  problem.clear();
  if (last_good && now == bytes) return {};
  auto parsed = now.and_then([&](const auto& text) { return parse_hooks(path, text, project); });
  if (parsed) {
    last_good = std::move(*parsed);
    bytes = *now;
    return {};
  }
  problem = parsed.error().message;
  return last_good ? Result<>() : fail(parsed.error());
}

std::vector<std::string> HookSources::Source::warnings() const {
  auto all = last_good ? last_good->warnings : std::vector<std::string>();
  if (!problem.empty())
    all.push_back(problem + (last_good ? " Its earlier hooks stay in force." : ""));
  return all;
}

HookSources::Source HookSources::earlier(const std::string& path) const {
  const auto found = std::ranges::find(sources_, path, &Source::path);
  return found == sources_.end() ? Source{path} : *found;
}

Result<> HookSources::add_projects(const std::filesystem::path& home, const std::string& folder,
                                   std::vector<Source>& found) const {
  const auto files = find_project_files(kProjectHooks, folder, home);
  if (!files) {
    found.append_range(sources_ | std::views::filter([](auto& each) { return each.is_projects; }));
    found.push_back({.path = "The project's hooks", .problem = files.error().message});
    return {};
  }
  Result<> usable;
  for (const auto& file : *files) {
    auto& source = found.emplace_back(earlier(file.file));
    source.is_projects = true;
    if (file.is_trusted) {
      if (auto taken = source.take(file.text, file.project); !taken) usable = std::move(taken);
    } else if (!file.problem.empty()) {
      source.problem = file.problem;
    } else {
      source.problem =
          formatted("{} is not trusted as it is now. To read it and let its hooks run: rein trust.",
                    source.path);
    }
  }
  return usable;
}

Result<> HookSources::refresh(const std::filesystem::path& home, const std::string& folder) {
  std::vector<Source> found;
  auto usable = add_projects(home, folder, found);
  const auto own = home / "hooks.json";
  // A link that leads nowhere is a file that cannot be read.
  if (std::error_code error; std::filesystem::exists(std::filesystem::symlink_status(own, error))) {
    if (auto taken = found.emplace_back(earlier(own)).take(load_text(own), ""); !taken)
      usable = std::move(taken);
  }
  sources_ = std::move(found);
  gather_hooks();
  return usable;
}

/// A project can turn off its own hooks, and not the user's.
void HookSources::gather_hooks() {
  hooks_.clear();
  for (const auto& source : sources_) {
    const auto& file = source.last_good;
    if (!file) continue;
    if (!file->disables_all) hooks_.append_range(file->hooks);
    if (file->disables_all && !source.is_projects) hooks_.clear();
  }
}

std::vector<std::string> HookSources::take_news() {
  std::vector<std::string> all;
  for (const auto& source : sources_) all.append_range(source.warnings());
  const auto told = std::exchange(told_, {std::from_range, all});
  std::erase_if(all, [&](const auto& each) { return told.contains(each); });
  return all;
}

std::string HookSources::listing(bool are_projects_confined) const {
  std::vector<std::string> lines;
  for (const auto& source : std::views::reverse(sources_)) {
    const bool is_confined = source.is_projects && are_projects_confined;
    if (const auto& file = source.last_good) {
      lines.push_back(formatted("{}, {} the sandbox:", source.path,
                                std::string_view(is_confined ? "in" : "outside")));
      for (const auto& hook : file->hooks)
        lines.push_back(line_of(*hook) +
                        (std::ranges::contains(hooks_, hook) ? "" : " (off, by disableAllHooks)"));
      if (file.value().hooks.empty()) lines.emplace_back("  No hooks.");
    }
    lines.append_range(source.warnings());
  }
  return joined(lines, "\n");
}

}  // namespace rein
