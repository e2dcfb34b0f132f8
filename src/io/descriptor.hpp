// Reading and writing descriptors without blocking the loop. They may be shared with other
// processes, as a terminal is, so their blocking mode is left as it is.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "async/event_loop.hpp"
#include "async/stop.hpp"
#include "async/task.hpp"
#include "base/file.hpp"

namespace rein {

/// False on `stop`. A descriptor that has failed or hung up counts as ready.
Task<bool> wait_until(int descriptor, Readiness readiness, Stop stop);

/// Waits for some bytes. Empty at the end of the input; `ECANCELED` on `stop`.
Task<SystemResult<std::string>> read_some(int descriptor, Stop stop);

/// Writes all of `bytes`. Once `stop` is requested, a reader that stalls for a second gets no more.
Task<SystemResult<>> write_all(int descriptor, std::string bytes, Stop stop);

}  // namespace rein
