#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "base/file.hpp"
#include "plugins/providers/sandbox/git/calls.hpp"

namespace rein {

/// A write that git asks for, with paths that are relative to the repository and have no "..".
struct GitWrite {
  FileOp op;
  std::filesystem::path path;
  std::filesystem::path new_path;
  int flags = 0;
  mode_t mode = 0;
};

struct GitOutcome {
  /// An `errno`, or 0.
  int error = 0;
  /// What an open gave.
  File opened;
  /// What was protected, if that is why it failed.
  std::string refused;
};

/// Comments out the commands of a rebase that is left unfinished, which the host's `git rebase
/// --continue` would run. `state` is a "rebase-merge" folder. True if there were any.
bool defuse_rebase(const std::filesystem::path& repository, const std::filesystem::path& state);

/// Makes the write unless it would change what git runs, or lose an object. It follows no link.
GitOutcome write_to_repository(const std::filesystem::path& repository, const GitWrite& write);

}  // namespace rein
