#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Provides `Fs` on this machine's files, with all the rights of the user.
Plugin fs_local_plugin();

}  // namespace rein
