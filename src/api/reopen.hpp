#pragma once

#include <string>
#include <vector>

#include "api/methods.hpp"
#include "seams/llm.hpp"
#include "session/history.hpp"

namespace rein {

struct ReopenServices {
  const Scope& scope;
  Llm& llm;
  SessionStore& store;
  Clock& clock;
};

struct Reopened {
  OpenLog log;
  CallConfig model;
  std::vector<std::string> notes;
};

/// Not if that is gone, or if the session came from a file and has not run here: a file from
/// elsewhere does not get to choose the folder that the agent may write to.
bool can_go_on_in_its_folder(const LoadedSession& session);

/// The work of `ResumeSession`, up to the making of its agent. Only its `owner` can have a
/// subagent go on.
Task<Result<Reopened>> reopen_session(ReopenServices services, ResumeSession params,
                                      std::string owner = "");

}  // namespace rein
