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

struct Pattern {
  std::vector<std::string_view> parts;
  /// What any name that fits ends in.
  std::string_view ending;
  bool is_anchored = false;
  bool is_for_folders = false;
  bool is_exception = false;
};

Pattern parse_pattern(std::string_view line) {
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

Stamp combined(Stamp one, Stamp other) { return one == 0 || other == 0 ? 0 : (one * 31) + other; }

}  // namespace

class IgnoreRules::IgnoreFile {
 public:
  IgnoreFile(std::shared_ptr<const IgnoreFile> weaker, std::string path, const std::string& base)
      : weaker_(std::move(weaker)),
        path_(std::move(path)),
        base_length_(base == "/" ? 1 : base.size() + 1) {}

  /// The last pattern that fits decides, or if none does, the weaker files.
  bool ignores(std::string_view path, bool is_folder) const {
    const auto name = path.substr(path.rfind('/') + 1);
    for (const auto& pattern : std::views::reverse(patterns())) {
      if (!name.ends_with(pattern.ending) || (pattern.is_for_folders && !is_folder)) continue;
      const bool fits = pattern.is_anchored
                            ? fits_names(pattern.parts, split(path.substr(base_length_), '/'))
                            : fits_pattern(pattern.parts.front(), name);
      if (fits) return !pattern.is_exception;
    }
    return weaker_ && weaker_->ignores(path, is_folder);
  }

 private:
  const std::vector<Pattern>& patterns() const {
    std::call_once(is_read_, [this] {
      const auto file = File::open(path_, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
      text_ = file.and_then([](const File& each) { return each.read(kLargestFile); }).value_or("");
      if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
      for (const auto line : split(text_, '\n')) {
        if (auto pattern = parse_pattern(line); !pattern.parts.empty())
          patterns_.push_back(std::move(pattern));
      }
    });
    return patterns_;
  }

  std::shared_ptr<const IgnoreFile> weaker_;
  std::string path_;
  std::size_t base_length_;
  mutable std::once_flag is_read_;
  mutable std::string text_;
  mutable std::vector<Pattern> patterns_;
};

IgnoreRules IgnoreRules::with(std::string file, const std::string& base) const {
  struct stat status{};
  if (::lstat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return *this;
  auto rules = *this;
  rules.strongest_ = std::make_shared<IgnoreFile>(strongest_, std::move(file), base);
  rules.stamp_ = combined(stamp_, stamp_of(status, real_time_ns()));
  return rules;
}

IgnoreRules IgnoreRules::ignoring_the_rest() const {
  auto rules = *this;
  rules.ignores_the_rest_ = true;
  rules.stamp_ = combined(stamp_, 1);
  return rules;
}

IgnoreRules IgnoreRules::at_top(const std::string& top) {
  static const auto kUsersOwn =
      real_path(std::filesystem::path(
                    environment_variable("XDG_CONFIG_HOME").value_or(with_home("~/.config"))) /
                "git/ignore");
  auto rules = IgnoreRules().with(kUsersOwn, top).with(top + "/.git/info/exclude", top);
  rules.tracked_ = std::make_shared<TrackedFiles>(top);
  return rules;
}

IgnoreRules IgnoreRules::above(const std::string& folder) {
  auto outer = top_of_repository(folder).value_or(folder);
  auto rules = at_top(outer);
  for (const auto& name : std::filesystem::path(folder).lexically_relative(outer)) {
    if (name == ".") break;
    for (const auto file : kIgnoreFiles) rules = rules.with(outer / file, outer);
    outer /= name;
    // A repository that ignores the working folder, as one of dotfiles does, has no say in it.
    if (rules.judge(outer.native(), true) != Verdict::watched) return at_top(folder);
  }
  return rules;
}

IgnoreRules::Verdict IgnoreRules::judge(std::string_view path, bool is_folder) const {
  if (!ignores_the_rest_ && !(strongest_ && strongest_->ignores(path, is_folder)))
    return Verdict::watched;
  if (!tracked_ || !tracked_->has_any_at(path)) return Verdict::ignored;
  return is_folder ? Verdict::only_tracked : Verdict::watched;
}

}  // namespace rein
