#include "base/glob.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <optional>
#include <string>

namespace rein {

bool fits_pattern(std::string_view pattern, std::string_view text) {
  return ::fnmatch(std::string(pattern).c_str(), std::string(text).c_str(), 0) == 0;
}

bool fits_names(std::span<const std::string_view> pattern,
                std::span<const std::string_view> names) {
  // Only the last "**" is ever tried with more names, so no pattern takes exponential time.
  std::optional<std::size_t> after_stars;
  std::size_t stars_end = 0;
  std::size_t part = 0;
  for (std::size_t name = 0; name < names.size();) {
    if (part < pattern.size() && pattern[part] == "**") {
      after_stars = ++part;
      stars_end = name;
    } else if (part < pattern.size() && fits_pattern(pattern[part], names[name])) {
      ++part;
      ++name;
    } else if (after_stars) {
      part = *after_stars;
      name = ++stars_end;
    } else {
      return false;
    }
  }
  return std::ranges::all_of(pattern.subspan(part), [](auto each) { return each == "**"; });
}

}  // namespace rein
