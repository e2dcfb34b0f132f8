// The folders under snapshots/ in rein's home, one for each working folder. Every call blocks.
#pragma once

#include <filesystem>
#include <string>

#include "base/file.hpp"
#include "base/result.hpp"

namespace rein {

struct SnapshotSettings {
  std::filesystem::path home;
  /// For all working folders together.
  std::int64_t max_bytes = 0;
  std::int64_t max_file_bytes = 0;
  std::int64_t max_entries = 0;

  std::filesystem::path root() const { return home / "snapshots"; }
};

/// While one is held, no other process deletes it.
class Shelf {
 public:
  static std::filesystem::path path_for(const SnapshotSettings& settings, const std::string& cwd);
  /// Makes it if need be. The error is a clause.
  static Result<Shelf> hold(const SnapshotSettings& settings, const std::string& cwd);

  const std::filesystem::path& path() const { return path_; }
  /// Calls `work` only if no other process holds it, and lets none in meanwhile.
  void if_alone(const std::function<void()>& work) const;

 private:
  Shelf(std::filesystem::path path, File lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  std::filesystem::path path_;
  File lock_;
};

/// Deletes the shelves that nobody holds, least lately used first, until all fit under the cap.
void fit_shelves(const SnapshotSettings& settings);
/// Deletes those whose working folder is gone, or that were last used before that time.
void drop_stale_shelves(const SnapshotSettings& settings, std::int64_t unused_since);

/// Keeps words for the model of a session, until it next runs.
void leave_notice(const std::filesystem::path& shelf, const std::string& session,
                  std::string_view text);
std::string take_notice(const std::filesystem::path& shelf, const std::string& session);

}  // namespace rein
