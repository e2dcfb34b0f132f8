#pragma once

#include <memory>

#include "plugins/stores/files/session_files.hpp"

namespace rein {

/// As for `SessionStore::create`. Nothing is touched before the first write.
std::unique_ptr<LogWriter> create_log(SessionFiles files, SessionHeader header, Seq whole_at);

/// Blocks while it takes the lock. `root` is the store's.
Result<std::unique_ptr<LogClaim>> claim_log(SessionFiles files, std::filesystem::path root);

}  // namespace rein
