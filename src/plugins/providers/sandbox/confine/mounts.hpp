#pragma once

#include <string>
#include <vector>

#include "plugins/providers/sandbox/worker/spec.hpp"

namespace rein {

/// Bubblewrap's options for the file system that `spec` describes. It reads the disk.
std::vector<std::string> mount_options(const WorkerSpec& spec);

}  // namespace rein
