// Reading from the store what the index lacks.
#pragma once

#include <vector>

#include "kernel/scope.hpp"
#include "plugins/stores/index/index_file.hpp"

namespace rein {

/// A session that cannot be read has the status "unreadable".
Task<SessionSummary> summarise(SessionStore& store, StoredSession session);

/// Adds the prompts, answers, calls and results that the index lacks of these sessions. Of a
/// damaged one it adds what can be read, and reports that. What was added before a stop is kept.
Task<Result<>> index_texts(const Scope& scope, SessionStore& store, IndexFile& index,
                           std::vector<StoredSession> sessions, Stop stop);

}  // namespace rein
