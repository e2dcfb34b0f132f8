// Changing one member of a JSON text and no other byte, so that comments and layout stay.
#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace rein::mcp {

// `text` is an object that `parse_json_file` takes. `parent` is one of its members: an object, or
// absent.
std::string with_member(std::string text, std::string_view parent, std::string_view name,
                        const Json& value);
std::string without_member(std::string text, std::string_view parent, std::string_view name);

}  // namespace rein::mcp
