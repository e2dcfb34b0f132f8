// The stores that keep a session as files of its own. docs/format.md describes both.
#pragma once

#include "kernel/plugin.hpp"

namespace rein {

Plugin jsonl_store_plugin();
Plugin sqlite_store_plugin();
/// Provides `Importer`, for the logs of these stores, for exports and for dsh's logs.
Plugin session_import_plugin();

}  // namespace rein
