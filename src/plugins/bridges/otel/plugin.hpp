#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Exports traces and metrics where the OTEL_ variables say. See docs/telemetry.md.
Plugin otel_plugin();

}  // namespace rein
