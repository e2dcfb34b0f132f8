#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Takes known secrets out of every tool result, before the log or the model gets it.
Plugin redaction_plugin();

}  // namespace rein
