// The roles in which rein's own executable serves the sandbox. None returns.
#pragma once

#include <span>

#include "kernel/plugin.hpp"
#include "plugins/providers/sandbox/worker/spec.hpp"

namespace rein {

/// Enters the confinement that `spec` (JSON) describes, and becomes the worker there.
[[noreturn]] void launch_worker(const char* spec);

/// Serves the plugins `fs-local` and `subprocess-local` of `catalog` until the channel closes, then
/// ends every process that they started.
[[noreturn]] void run_worker(const char* spec, std::span<const Plugin> catalog);

/// Tells the parent why there will be no worker.
[[noreturn]] void give_up(std::string_view cause);

WorkerSpec parse_spec(const char* spec);

}  // namespace rein
