// Parsing hostile bytes in a process of its own, where a parser's fault reaches no key and no file.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "base/duration.hpp"
#include "base/result.hpp"

namespace rein {

struct ConfinedJob {
  /// The argument by which this executable knows to do it.
  const char* role = nullptr;
  std::string input;
  std::size_t largest_output = 0;
  Duration longest{};
};

struct JobEnd {
  /// What the job gave to `end_job`. Unset if it crashed, passed a limit or was stopped.
  std::optional<Result<std::string>> answer;
};

/// An error means that it never started, and is the system's words for why.
Task<Result<JobEnd>> run_confined(ConfinedJob job, Stop stop);

// For the job's own process, in this order.

std::string read_job_input();
/// From here on it can compute, in one more GiB, and write to its pipes. So its libraries have to
/// be loaded.
bool allow_only_computing();
/// Of an error, only the message arrives.
[[noreturn]] void end_job(const Result<std::string>& answer);

}  // namespace rein
