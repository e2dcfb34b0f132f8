#pragma once

#include <string>
#include <string_view>

namespace rein {

/// Tells the model that `wanted` is not in `text`, and shows the lines that are most like it.
/// Takes time in proportion to the text.
std::string explain_miss(std::string_view text, std::string_view wanted);

}  // namespace rein
