#pragma once

#include "plugins/providers/sandbox/worker/spec.hpp"

namespace rein {

/// The version of Landlock in this kernel, or 0.
int landlock_version();

/// Whether it can refuse a connection to a Unix socket that has a path.
bool landlock_guards_sockets();

/// Confines this thread and all that it starts. Under full enforcement that is its signals and,
/// unless the spec allows nesting, the Unix sockets that it reaches: Landlock counts sockets as
/// files, and any right for files forbids mounting. Under partial enforcement it is signals, files
/// and TCP.
Result<> apply_landlock(const WorkerSpec& spec);

}  // namespace rein
