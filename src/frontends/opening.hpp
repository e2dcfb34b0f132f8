// From the flags of a command to the session that they mean.
#pragma once

#include "api/api.hpp"
#include "frontends/command.hpp"

namespace rein {

inline constexpr const char* kReset = "--reset-restrictions";
inline constexpr Option kImageOption{"--image", Takes::many, "FILE",
                                     "An image to go with the task"};

/// Makes it a command that opens a session, with the flags for that.
Subcommand with_session_options(Subcommand command);

/// Asks for a restart if the session belongs in another folder.
Task<Result<>> settle_folder(Invoked& invoked, SessionStore& store, std::string id);

/// The stored session that the flags name, or "" for a new one. It may ask for a restart.
Task<Result<std::string>> chosen_session(Invoked& invoked);

RunRestrictions restrictions_in(const Arguments& arguments);

/// Creates a session if `id` is empty, and else resumes or forks it as the flags say.
Task<Result<SessionInfo>> open_session(const Invoked& invoked, std::string id,
                                       CreateSession opening);

/// Asks for a restart without the flags that concerned this session, in another one: a new one if
/// `id` is empty.
void restart_in_session(Invoked& invoked, const std::string& id,
                        const std::optional<CallConfig>& model);

/// What has to be added to `given` for a session that has those restrictions.
Flags inherited_flags(const RunRestrictions& kept, const Arguments& given);

/// Asks for a restart with the flags by which the session's last run was restricted.
Task<Result<ExitCode>> restrict_as_before(Invoked& invoked, std::string id);

Result<std::vector<PromptImage>> read_images(const std::vector<std::string>& paths);

}  // namespace rein
