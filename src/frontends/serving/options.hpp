// A session's "options": the flags of `rein run` as JSON, with --max-steps as "maxSteps".
#pragma once

#include "frontends/command.hpp"

namespace rein {

Result<SessionFlags> flags_of(const Json& options, std::span<const Option> known);
JsonObject options_schema(std::span<const Option> known);

}  // namespace rein
