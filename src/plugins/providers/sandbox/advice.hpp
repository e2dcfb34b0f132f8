// What the user is told about how much of the sandbox this machine can give.
#pragma once

#include <string>
#include <string_view>

#include "plugins/providers/sandbox/worker/spec.hpp"

namespace rein {

std::string what_is_enforced(Enforcement enforcement, bool allows_nesting);
/// What partial enforcement does not do, on this kernel.
std::string what_lapses();
/// `cause` is why full enforcement could not be set up.
std::string why_not_full(std::string_view cause);

}  // namespace rein
