#pragma once

#include <cstdint>

#include "base/result.hpp"

namespace rein {

enum class ExitCode : std::uint8_t {
  done = 0,
  failed = 1,
  usage = 2,
  check_failed = 3,
  limit = 4,
  blocked = 5,
};

/// Prints the error on stderr, and says whether it was the user's set-up or a failure.
ExitCode report(const Error& error);

}  // namespace rein
