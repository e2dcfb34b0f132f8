#pragma once

#include <string>
#include <string_view>

namespace rein {

/// The path of a library or program in `runtime/` beside the executable. If it is not there, the
/// bare name, for the system to look up.
std::string runtime_file(std::string_view name);

}  // namespace rein
