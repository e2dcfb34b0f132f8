#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "plugins/runs/snapshots/scan.hpp"
#include "plugins/runs/snapshots/shelf.hpp"
#include "plugins/runs/snapshots/vault.hpp"

namespace rein {

/// A working folder with its shelf: it saves what the folder holds, and tells what has changed
/// since. Every call blocks, and an error's message is a clause.
class Workspace {
 public:
  /// `cwd` is a real path.
  Workspace(const SnapshotSettings& settings, std::string cwd, Shelf shelf);

  const std::string& cwd() const { return cwd_; }
  const Shelf& shelf() const { return shelf_; }
  Vault& vault() { return vault_; }

  /// The next look compares with the one in `file`, taken at that time, and is kept there.
  void take_baseline(std::filesystem::path file, std::int64_t taken_ns);
  /// The same for the last look of any run, of which `file` becomes this run's own copy.
  void take_latest_baseline(const std::filesystem::path& file);
  /// Whether an earlier look at the whole folder is there to compare with.
  bool has_baseline();
  /// Saves what is new, and returns how the folder differs from the last look. With no baseline,
  /// nothing counts as a change.
  Result<std::vector<Change>> look_at_all(bool is_within_turn, const Stop& stop);
  /// Saves one path, wherever it is and whatever its size, unless it is still as `last` has it.
  Look look_at_one(const std::string& path, const Look& last);

  /// Holds the store to its cap. `also_in_use` is kept besides what the folder holds.
  void fit_store(const std::map<std::string, Look>& also_in_use);

 private:
  std::vector<Change> save(std::span<const Scanned::Suspect> suspects, const Scanned& scanned,
                           const Stop& stop);
  void keep_entries();
  bool store(const std::vector<Vault::Object>& objects, bool heeds_cap);

  const SnapshotSettings& settings_;
  std::string cwd_;
  Shelf shelf_;
  Vault vault_;
  std::mutex vault_mutex_;
  std::optional<Entry> root_;
  std::filesystem::path entries_file_;
  bool has_loaded_ = false;
  /// When the last look began, if that was in this turn.
  std::int64_t looked_ns_ = 0;
  /// Since the store was last held to its cap.
  std::int64_t stored_bytes_ = 0;
  bool has_fitted_ = false;
};

/// Looks at each of `files` again, keeps that in `looks`, and puts what differs into `changes` in
/// the place of anything that they had for that path.
void add_changes_of(const std::map<std::string, Version>& files, Workspace& workspace,
                    std::map<std::string, Look>& looks, std::vector<Change>& changes);

/// No tool writes a larger file, and one that a tool writes is always saved.
inline constexpr std::int64_t kLargestSavedFile = std::int64_t{512} << 20U;

}  // namespace rein
