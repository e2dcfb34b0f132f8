#pragma once

#include <boost/json.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein {

using Json = boost::json::value;
using JsonObject = boost::json::object;
using JsonArray = boost::json::array;

/// The deepest nesting that is parsed.
inline constexpr std::size_t kMaxJsonDepth = 256;

Result<Json> parse_json(std::string_view text);

/// One line that always parses again: bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value);

// For documents from outside, in which any member may be absent, null or of another type.

/// The member, or null.
const Json& member(const Json& object [[clang::lifetimebound]], std::string_view key);
const Json& member(const JsonObject& object [[clang::lifetimebound]], std::string_view key);
/// The member, which is added if it is absent. What is not an object becomes an empty one first.
Json& member_to_change(Json& object [[clang::lifetimebound]], std::string_view key);
/// The string, or "".
std::string_view text_of(const Json& value [[clang::lifetimebound]]);
std::optional<std::int64_t> integer_of(const Json& value);

}  // namespace rein
