#pragma once

#include "plugins/providers/sandbox/worker/spec.hpp"

namespace rein {

/// The version of Landlock in this kernel, or 0.
int landlock_version();

/// Confines this thread and all that it starts. Under full enforcement that is only its signals,
/// because Landlock's rules for files would forbid a sandbox inside this one. Under partial
/// enforcement it is files and TCP too.
Result<> apply_landlock(const WorkerSpec& spec);

}  // namespace rein
