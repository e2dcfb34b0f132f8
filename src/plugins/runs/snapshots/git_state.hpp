// What snapshots read of a git repository. They never write to one. Every call blocks.
#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace rein {

/// The nearest folder, from `folder` up, that has a `.git`.
std::optional<std::filesystem::path> top_of_repository(std::filesystem::path folder);

/// Where that working tree's HEAD and index are, which for a worktree or a submodule is elsewhere.
std::filesystem::path git_folder_of(const std::filesystem::path& top);

/// Changes with each commit, checkout or reset.
std::string head_state(const std::filesystem::path& git_folder);

/// The files that a repository tracks, read when first asked for. Any thread may ask.
class TrackedFiles {
 public:
  explicit TrackedFiles(std::string top) : top_(std::move(top)) {}

  /// Whether it tracks that absolute path, or anything under it.
  bool has_any_at(std::string_view path) const;

 private:
  std::string top_;
  mutable std::once_flag is_read_;
  mutable std::vector<std::string> paths_;
};

}  // namespace rein
