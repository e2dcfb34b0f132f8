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

inline constexpr std::string_view kOutOfTime = "OUT_OF_TIME";

/// Prints the error on stderr, and gives the exit code for its kind.
ExitCode report(const Error& error);

}  // namespace rein
