#include "plugins/runs/snapshots/ignore_rules.hpp"

#include <fcntl.h>

#include <algorithm>
#include <ranges>

#include "base/environment.hpp"
#include "base/glob.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr std::size_t kLargestFile = 1U << 20U;

}  // namespace

IgnoreRules::IgnoreRules(Ptr weaker, std::string file, std::string base, Stamp stamp)
    : weaker_(std::move(weaker)), file_(std::move(file)), base_(std::move(base)), stamp_(stamp) {}

IgnoreRules::Ptr IgnoreRules::add(Ptr weaker, std::string file, std::string base) {
  struct stat status{};
  if (::lstat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return weaker;
  const auto own = stamp_of(status, real_time_ns());
  const auto both = own == 0 || stamp(weaker) == 0 ? 0 : (stamp(weaker) * 31) + own;
  if (base == "/") base.clear();
  return std::make_shared<IgnoreRules>(std::move(weaker), std::move(file), std::move(base), both);
}

IgnoreRules::Ptr IgnoreRules::above(const std::string& folder) {
  namespace fs = std::filesystem;
  const fs::path config = environment_variable("XDG_CONFIG_HOME").value_or(with_home("~/.config"));
  const auto own_rules = [&](const fs::path& top) {
    return add(add(nullptr, real_path(config / "git/ignore"), top), top / ".git/info/exclude", top);
  };
  std::vector<fs::path> way{folder};
  for (std::error_code error; !fs::exists(way.back() / ".git", error);) {
    if (!way.back().has_relative_path()) return own_rules(folder);
    way.push_back(way.back().parent_path());
  }
  auto rules = own_rules(way.back());
  for (const auto& [inner, outer] : way | std::views::pairwise | std::views::reverse) {
    for (const auto name : kIgnoreFiles) rules = add(rules, outer / name, outer);
    // A repository that ignores the working folder, as one of dotfiles does, has no say in it.
    if (ignores(rules, inner.native(), true)) return own_rules(folder);
  }
  return rules;
}

IgnoreRules::Pattern IgnoreRules::parse(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  while (line.ends_with(' ') && !line.ends_with("\\ ")) line.remove_suffix(1);
  if (line.starts_with('#')) return {};
  Pattern pattern{.is_for_folders = line.ends_with('/'), .is_exception = line.starts_with('!')};
  if (pattern.is_exception) line.remove_prefix(1);
  if (pattern.is_for_folders && !line.empty()) line.remove_suffix(1);
  pattern.is_anchored = line.contains('/');
  if (line.starts_with('/')) line.remove_prefix(1);
  pattern.parts = split(line, '/');
  // What is inside a folder, and not the folder itself.
  if (pattern.is_anchored && !pattern.parts.empty() && pattern.parts.back() == "**")
    pattern.parts.emplace_back("*");
  pattern.ending = line.substr(line.find_last_of("*?[]\\/") + 1);
  return pattern;
}

const std::vector<IgnoreRules::Pattern>& IgnoreRules::patterns() const {
  std::call_once(is_read_, [this] {
    const auto file = File::open(file_, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    text_ = file.and_then([](const File& each) { return each.read(kLargestFile); }).value_or("");
    if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
    for (const auto line : split(text_, '\n')) {
      if (auto pattern = parse(line); !pattern.parts.empty())
        patterns_.push_back(std::move(pattern));
    }
  });
  return patterns_;
}

bool IgnoreRules::ignores(const Ptr& rules, std::string_view path, bool is_folder) {
  const auto name = path.substr(path.rfind('/') + 1);
  for (const auto* file = rules.get(); file; file = file->weaker_.get()) {
    for (const auto& pattern : std::views::reverse(file->patterns())) {
      if (!name.ends_with(pattern.ending) || (pattern.is_for_folders && !is_folder)) continue;
      const bool fits =
          pattern.is_anchored
              ? fits_names(pattern.parts, split(path.substr(file->base_.size() + 1), '/'))
              : fits_pattern(pattern.parts.front(), name);
      if (fits) return !pattern.is_exception;
    }
  }
  return false;
}

}  // namespace rein
