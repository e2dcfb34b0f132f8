#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "plugins/runs/snapshots/version.hpp"

namespace rein {

/// In each folder, the second overrules the first.
inline constexpr std::array<std::string_view, 2> kIgnoreFiles{".gitignore", ".reinignore"};

/// One ignore file in git's syntax, on top of those that it overrules. The file is read only when
/// a verdict is needed. Any thread may ask.
class IgnoreRules {
 public:
  using Ptr = std::shared_ptr<const IgnoreRules>;

  /// `weaker` itself if `file` is not a regular file. Its patterns start at the folder `base`.
  static Ptr add(Ptr weaker, std::string file, std::string base);
  /// The user's own rules, and those of the repository that `folder` is in, down to its parent.
  static Ptr above(const std::string& folder);
  IgnoreRules(Ptr weaker, std::string file, std::string base, Stamp stamp);

  /// Stays the same for as long as every verdict does. `rules` may be null.
  static Stamp stamp(const Ptr& rules) { return rules ? rules->stamp_ : 1; }
  /// For a path whose folder is not ignored.
  static bool ignores(const Ptr& rules, std::string_view path, bool is_folder);

 private:
  struct Pattern {
    std::vector<std::string_view> parts;
    /// What any name that fits ends in.
    std::string_view ending;
    bool is_anchored = false;
    bool is_for_folders = false;
    bool is_exception = false;
  };

  static Pattern parse(std::string_view line);
  const std::vector<Pattern>& patterns() const;

  Ptr weaker_;
  std::string file_;
  std::string base_;
  Stamp stamp_;
  mutable std::once_flag is_read_;
  mutable std::string text_;
  mutable std::vector<Pattern> patterns_;
};

}  // namespace rein
