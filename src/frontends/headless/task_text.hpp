#pragma once

#include <string>

#include "async/stop.hpp"
#include "async/task.hpp"

namespace rein {

/// The task for `rein run`: its argument, and after it whatever is piped in, read to its end.
/// It is empty if both are blank.
Task<Result<std::string>> task_text(std::string argument, bool reads_stdin, Stop stop);

}  // namespace rein
