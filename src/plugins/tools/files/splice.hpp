#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein {

struct Replacement {
  /// Not empty.
  std::string_view from;
  std::string_view to;
  bool all = false;
};

struct Spliced {
  std::string text;
  std::size_t count = 0;
  /// "line 3", "lines 3, 9".
  std::string places;
};

/// Replaces `from` in `text`, where LF and CRLF match each other. No byte outside a match changes.
/// Inside one, a line that stays keeps its line end, and a new line takes that of its neighbour.
/// A miss, or several matches without `all`, is an error that shows the model where to look.
Result<Spliced> splice(std::string_view text, const Replacement& replacement);

}  // namespace rein
