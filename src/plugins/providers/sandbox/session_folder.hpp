#pragma once

#include <filesystem>

#include "base/file.hpp"
#include "base/result.hpp"

namespace rein {

/// What one session keeps on disk for its workers: their /tmp, and a folder with the git shim.
struct SessionFolder {
  std::filesystem::path path;
  /// Whoever has a copy keeps the folder from being swept away.
  File lock;

  std::filesystem::path tmp() const { return path / "tmp"; }
  std::filesystem::path bin() const { return path / "bin"; }

  /// Blocks. It first removes the folders of sessions that were killed.
  static Result<SessionFolder> create(const std::filesystem::path& root);
};

}  // namespace rein
