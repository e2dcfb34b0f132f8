#pragma once

#include <string>

#include "seams/tool.hpp"

namespace rein {

/// The tool as a member of a TypeScript object type. Its descriptions are worth their tokens only
/// where the model is not sent its schema as well.
std::string declaration_of(const Tool& tool, bool has_descriptions);

}  // namespace rein
