#pragma once

#include <span>
#include <string_view>

namespace rein {

/// Whether `text` fits a shell pattern, in which a slash is no special character.
bool fits_pattern(std::string_view pattern, std::string_view text);

/// The same for a path, name by name. A "**" in `pattern` stands for any number of names.
bool fits_names(std::span<const std::string_view> pattern, std::span<const std::string_view> names);

}  // namespace rein
