#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Provides `Sandbox`. docs/security.md says what it protects.
Plugin sandbox_plugin();
/// Provide `Fs` and `Subprocess` inside it.
Plugin fs_sandbox_plugin();
Plugin subprocess_sandbox_plugin();

}  // namespace rein
