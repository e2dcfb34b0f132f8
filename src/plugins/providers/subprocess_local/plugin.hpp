#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Provides `Subprocess` on this machine, with all the rights of the user.
Plugin subprocess_local_plugin();

/// Provides `HostPrograms`.
Plugin host_programs_plugin();

}  // namespace rein
