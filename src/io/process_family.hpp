#pragma once

#include <sys/types.h>

#include <string>

#include "async/task.hpp"

namespace rein {

/// Everything that some commands started. A process group is too narrow: `timeout`, `setsid` and
/// daemons all leave it.
struct ProcessFamily {
  /// The start of an entry in each member's environment, with any final NUL that it needs.
  std::string marker;
  /// A session whose processes are members too, or 0. Its leader must not have been reaped.
  pid_t session = 0;
};

/// Sends SIGTERM to the members and their descendants, and SIGKILL to those that are left after a
/// second. Returns when they are gone.
Task<> end_family(ProcessFamily family);

}  // namespace rein
