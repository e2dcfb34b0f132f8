#pragma once

namespace rein {

inline constexpr const char* kKeepCommand = "--keep-program";

/// Runs a program on this process's own streams, and exits as it does. First it ends all that the
/// program started, as it does on SIGTERM and when its parent dies, in whatever way.
[[noreturn]] void run_keeper(char** argv);

}  // namespace rein
