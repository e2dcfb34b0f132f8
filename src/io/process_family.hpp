#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <string>

#include "async/task.hpp"

namespace rein {

struct Process {
  pid_t pid = 0;
  /// With the id, this tells a process from a later one that got the same id.
  std::uint64_t started = 0;
  auto operator<=>(const Process&) const = default;
};

/// Everything that some commands started. A process group is too narrow: `timeout`, `setsid` and
/// daemons all leave it.
struct ProcessFamily {
  /// The start of an entry in each member's environment, with any final NUL that it needs, or "".
  std::string marker;
  /// A session whose processes are members too, or 0. Its id must still be in use.
  pid_t session = 0;
  /// Members that were found earlier, and may have lost both signs since.
  std::set<Process> known;
  /// Whether every child of this process is a member.
  bool has_all_descendants = false;
};

/// The members that live now, and their descendants.
Task<std::set<Process>> members_of(const ProcessFamily& family);

/// Sends SIGTERM to the members and their descendants, and SIGKILL to those that are left after a
/// second. Returns when they are gone.
Task<> end_family(ProcessFamily family);

}  // namespace rein
