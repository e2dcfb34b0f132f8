// A working folder as it was last seen.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plugins/runs/snapshots/version.hpp"

namespace rein {

struct Entry {
  std::string name;
  Version version;
  Stamp stamp = 0;
  std::uint64_t inode = 0;
  // For a folder.
  /// Of the rules by which its entries were judged.
  Stamp rules = 0;
  /// It was there, but what was in it is not all known. So nothing found in it counts as new.
  bool is_unlisted = false;
  bool has_only_tracked = false;
  /// By name.
  std::vector<Entry> entries;

  bool is_ignored() const { return version.gap == Version::Gap::ignored; }
};

void for_each_entry(const Entry& root, const std::function<void(const Entry&)>& take);

/// As a cache, so that a later run reads only the files that have changed.
SystemResult<> save_entries(const std::filesystem::path& file, const Entry& root);
/// Nothing if the file is absent or damaged.
std::optional<Entry> load_entries(const std::filesystem::path& file);

}  // namespace rein
