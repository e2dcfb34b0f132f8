#pragma once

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

  /// Whether an earlier look at the whole folder is there to compare with.
  bool has_baseline();
  /// Saves what is new, and returns how the folder differs from the last look. With no baseline,
  /// nothing counts as a change.
  Result<std::vector<Change>> look_at_all(bool is_within_turn, const Stop& stop);
  /// Saves one path, wherever it is and whatever its size, unless it is still as `last` has it.
  Look look_at_one(const std::string& path, const Look& last);

  /// Holds the store to its cap. `also_in_use` is kept besides what the folder holds.
  void fit_store(std::vector<Digest> also_in_use);

 private:
  std::vector<Change> save(std::span<const Scanned::Suspect> suspects, const Stop& stop);
  bool store(const std::vector<Vault::Object>& objects, bool heeds_cap);

  const SnapshotSettings& settings_;
  std::string cwd_;
  Shelf shelf_;
  Vault vault_;
  std::mutex vault_mutex_;
  std::optional<Entry> root_;
  bool has_loaded_ = false;
  /// Since the store was last held to its cap.
  std::int64_t stored_bytes_ = 0;
  bool has_fitted_ = false;
};

/// No tool writes a larger file, and one that a tool writes is always saved.
inline constexpr std::int64_t kLargestSavedFile = std::int64_t{512} << 20U;

}  // namespace rein
