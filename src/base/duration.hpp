#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace rein {

using Duration = std::chrono::milliseconds;

/// Reads "500ms", "90s", "1.5h", "1h30m" or "2d", up to a year. A bare number is seconds.
std::optional<Duration> parse_duration(std::string_view text);

/// The form that `parse_duration` reads, in the largest unit that is exact.
std::string duration_text(Duration duration);

}  // namespace rein
