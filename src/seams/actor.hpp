#pragma once

#include <string>

namespace rein {

/// On whose behalf a file is touched or a program is run. A provider that confines uses it to pick
/// the sandbox; one that does not ignores it.
struct Actor {
  std::string session;
  /// The user let this one call out of the sandbox.
  bool has_full_access = false;
};

}  // namespace rein
