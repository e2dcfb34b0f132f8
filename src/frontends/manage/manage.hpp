// The commands that look after rein's own files, and run no agent. Each returns what to print.
#pragma once

#include <filesystem>
#include <string>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "seams/approvals.hpp"
#include "seams/credentials.hpp"
#include "session/store.hpp"

namespace rein {

/// Reads a key from the terminal without showing it, or from a pipe, and stores it under `name`.
Task<Result<std::string>> log_in(Credentials& credentials, std::string name, Stop stop);

/// Trusts the project settings that apply in `folder`, and shows them.
Result<std::string> trust_project(const std::filesystem::path& folder);

Result<std::string> list_grants(Approvals& approvals, const std::string& folder, bool as_json);

/// The conversation or, with `is_audit`, each decision, refusal and use of a credential.
Task<Result<std::string>> show_session(SessionStore& store, std::string id, bool is_audit,
                                       bool as_json);

}  // namespace rein
