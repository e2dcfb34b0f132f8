#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "async/condition.hpp"
#include "kernel/plugin.hpp"
#include "session/store.hpp"

namespace rein::testing {

/// The disk of the plugin "session-store-memory", which a test can stall or break.
struct MemoryDisk {
  struct Log {
    SessionHeader header;
    std::string cwd;
    std::vector<Event> events;
    std::optional<SessionState> checkpoint;
  };

  void stall(bool stalled) {
    is_stalled = stalled;
    changed.notify();
  }

  std::map<std::string, Log> logs;
  std::set<std::string> claimed;
  /// How many more writes succeed.
  std::optional<std::size_t> writes_left;
  bool is_stalled = false;
  Condition changed;
};

Plugin memory_store_plugin(MemoryDisk& disk);

}  // namespace rein::testing
