#pragma once

#include <array>
#include <memory>
#include <string>

#include "plugins/runs/snapshots/git_state.hpp"
#include "plugins/runs/snapshots/version.hpp"

namespace rein {

/// In each folder, the second overrules the first.
inline constexpr std::array<std::string_view, 2> kIgnoreFiles{".gitignore", ".reinignore"};

/// The ignore files, in git's syntax, that hold in some folder. Each is read only when a verdict
/// needs it. Copies are cheap, and any thread may ask.
class IgnoreRules {
 public:
  enum class Verdict : std::uint8_t {
    watched,
    ignored,
    /// An ignored folder, in which git tracks something all the same.
    only_tracked,
  };

  /// The user's own rules, and those of the repository that `folder` is in, down to its parent.
  static IgnoreRules above(const std::string& folder);
  /// At the top of a repository, where no outer rule holds.
  static IgnoreRules at_top(const std::string& top);
  /// These, overruled by `file` if that is a regular file. Its patterns start at the folder `base`.
  IgnoreRules with(std::string file, const std::string& base) const;
  /// For the inside of a folder whose verdict is `only_tracked`.
  IgnoreRules ignoring_the_rest() const;

  /// Stays the same for as long as the patterns do.
  Stamp stamp() const { return stamp_; }
  /// For a path whose folder is not ignored.
  Verdict judge(std::string_view path, bool is_folder) const;

 private:
  class IgnoreFile;

  std::shared_ptr<const IgnoreFile> strongest_;
  std::shared_ptr<const TrackedFiles> tracked_;
  bool ignores_the_rest_ = false;
  Stamp stamp_ = 1;
};

}  // namespace rein
