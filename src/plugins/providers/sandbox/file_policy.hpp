#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plugins/providers/sandbox/git/layout.hpp"
#include "plugins/providers/sandbox/lineage.hpp"
#include "plugins/providers/sandbox/linked_settings.hpp"
#include "plugins/providers/sandbox/tenant.hpp"

namespace rein {

enum class PathAccess : std::uint8_t { hidden, protected_path, read_only, writable };

/// What the user has granted besides the settings, and what the run has taken away for now.
struct PathGrants {
  std::vector<std::string> read;
  std::vector<std::string> write;
  bool is_read_only = false;
  /// Real paths that exist, so that one which appears gets a worker that mounts it.
  std::set<std::string> guarded;

  bool includes(const PathGrants& other) const;
  auto operator<=>(const PathGrants&) const = default;
};

/// Which files one session may read and write.
class FilePolicy {
 public:
  FilePolicy(const SandboxSettings& settings, const Agent* agent, std::string workspace)
      : settings_(settings), workspace_(std::move(workspace)), lineage_(agent, workspace_) {}

  /// Looks at the disk if something has been made, removed or replaced where a mount protects or
  /// should protect. Returns those paths: workers from before do not enforce this policy for them.
  Task<std::vector<std::string>> refresh(PathGrants grants, std::vector<std::string> private_paths);

  /// Whether the host has bound a socket that no mount hides since the last call. The next
  /// `refresh` then hides it.
  bool sees_new_socket(const PathGrants& grants);

  // The next four need a `refresh` before them.
  /// Why no worker could enforce this policy, if none could.
  const std::string& problem() const { return linked_.problem; }
  void fill(WorkerSpec& spec, const PathGrants& grants) const;
  /// For a real path. It words errors; the kernel does the refusing.
  PathAccess access_to(const std::string& path, const PathGrants& grants) const;
  const std::set<std::string>& repositories() const { return git_.repositories; }

  std::vector<std::string> writable(const PathGrants& grants) const;
  const Lineage& lineage() const { return lineage_; }

 private:
  using Inodes = std::map<std::string, ino_t>;

  void survey(const std::vector<std::string>& folders,
              const std::vector<std::string>& private_paths);
  std::vector<std::string> hidden(const PathGrants& grants) const;
  std::set<std::string> protected_with(const PathGrants& grants) const;

  const SandboxSettings& settings_;
  std::string workspace_;
  Lineage lineage_;
  std::optional<std::vector<std::string>> surveyed_;
  std::vector<std::string> homes_;
  std::vector<std::string> hidden_;
  GitLayout git_;
  std::set<std::string> protected_;
  LinkedSettings linked_;
  /// 0 for a path that is absent.
  Inodes watched_;
  std::optional<Inodes> sockets_;
  bool is_stale_ = false;
};

}  // namespace rein
