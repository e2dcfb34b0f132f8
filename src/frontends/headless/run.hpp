#pragma once

#include <string>

#include "api/api.hpp"
#include "frontends/headless/exit_code.hpp"

namespace rein {

struct RunOptions {
  std::string task;
  /// Events and a result on stdout, in place of the answer.
  bool json = false;
  /// As the session was created.
  bool is_interactive = false;
  /// Is awaited after the turn, while the session and its sandbox are still open.
  std::function<Task<>()> before_close;
};

struct Stops {
  /// Cancels the turn.
  Stop interrupt;
  /// Follows `interrupt`. From then on, a reader that stalls is given up on.
  Stop patience;
};

/// Runs one task in a session that was just created, and closes it. The answer goes to stdout;
/// progress and the cause of any failure go to stderr.
Task<ExitCode> run_task(Api& api, std::string session_id, RunOptions options, Stops stops);

}  // namespace rein
