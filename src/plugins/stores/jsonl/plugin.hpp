#pragma once

#include "kernel/plugin.hpp"

namespace rein {

/// Keeps each session in one file of zstd frames that hold JSON lines. docs/format.md describes it.
Plugin jsonl_store_plugin();

}  // namespace rein
