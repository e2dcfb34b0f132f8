#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Provides `SessionIndex`, on SQLite's FTS5, for any store.
Plugin session_index_plugin();

}  // namespace rein
