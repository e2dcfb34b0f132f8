#include "base/json.hpp"

#include <boost/json/src.hpp>

#include "base/utf8.hpp"

namespace rein {

Result<Json> parse_json(std::string_view text) {
  boost::system::error_code error;
  auto value = boost::json::parse(text, error, {}, {.max_depth = kMaxJsonDepth});
  if (error) return fail("INVALID_JSON", "{}", error.message());
  return value;
}

std::string json_text(const Json& value) { return valid_utf8(boost::json::serialize(value)); }

const Json& member(const JsonObject& object, std::string_view key) {
  static const Json kNull;
  const auto* found = object.if_contains(key);
  return found ? *found : kNull;
}

const Json& member(const Json& object, std::string_view key) {
  static const JsonObject kEmpty;
  return member(object.is_object() ? object.get_object() : kEmpty, key);
}

Json& member_to_change(Json& object, std::string_view key) {
  return (object.is_object() ? object.get_object() : object.emplace_object())[key];
}

std::string_view text_of(const Json& value) {
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

std::optional<std::int64_t> integer_of(const Json& value) {
  const auto number = value.try_to_number<std::int64_t>();
  return number ? std::optional(*number) : std::nullopt;
}

}  // namespace rein
