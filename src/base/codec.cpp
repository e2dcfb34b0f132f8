#include "base/codec.hpp"

#include <cmath>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestQuote = 60;

std::string allowed_by(const Json& schema) {
  if (const auto* names = member(schema, "enum").if_array()) {
    std::vector<std::string> quoted;
    for (const auto& name : *names) quoted.push_back(json_text(name));
    return "one of " + joined(quoted, ", ");
  }
  if (text_of(member(schema, "format")) == "time-span") return "a time such as 90s, 30m or 1h30m";
  const auto type = text_of(member(schema, "type"));
  if (type == "boolean") return "true or false";
  if (type == "array") return "a list";
  if (type == "object") return "an object of keys and values";
  if (type == "string")
    return member(schema, "minLength").is_null() ? "a string" : "a string that is not empty";
  const std::string_view noun = type == "integer" ? "an integer" : "a number";
  const auto least = integer_of(member(schema, "minimum"));
  const auto most = integer_of(member(schema, "maximum"));
  if (least && most) return formatted("{} from {} to {}", noun, *least, *most);
  return least ? formatted("{} of at least {}", noun, *least) : std::string(noun);
}

/// What a string spells, read as JSON; any other value as it is.
Json unquoted(const Json& json) {
  return json.is_string() ? parse_json(text_of(json)).value_or(Json()) : json;
}

}  // namespace

std::string FieldError::message() const {
  return path.empty() ? "The value " + problem : formatted("\"{}\" {}", path, problem);
}

FieldError FieldError::under(std::string_view key) && {
  path = path.empty() ? std::string(key) : formatted("{}.{}", key, path);
  return std::move(*this);
}

std::unexpected<FieldError> mismatch(const Json& found, const JsonObject& schema) {
  return std::unexpected(
      FieldError{.problem = formatted("must be {}, not {}.", allowed_by(schema),
                                      abridged(json_text(found), kLongestQuote))});
}

JsonObject choice_schema(std::span<const char* const> names) {
  return {{"type", "string"}, {"enum", JsonArray(names.begin(), names.end())}};
}

std::expected<std::size_t, FieldError> read_choice(const Json& json,
                                                   std::span<const char* const> names) {
  const auto found = std::ranges::find(names, lowered(text_of(json)));
  if (found != names.end()) return found - names.begin();
  auto error = mismatch(json, choice_schema(names));
  if (const auto best = nearest(text_of(json), {names.begin(), names.end()})) {
    error.error().problem += formatted(" Did you mean \"{}\"?", *best);
  }
  return error;
}

Json tagged(std::string_view type, Json object) {
  JsonObject result(object.get_object().size() + 1);
  result.emplace("type", type);
  for (auto& entry : object.get_object()) result.emplace(entry.key(), std::move(entry.value()));
  return result;
}

Reading Codec<bool>::read(const Json& json, bool& out, UnknownKeys /*keys*/) {
  const auto word = json.is_bool() ? json_text(json) : lowered(text_of(json));
  out = word == "true" || word == "yes" || word == "on";
  if (out || word == "false" || word == "no" || word == "off") return {};
  return mismatch(json, schema());
}
Json Codec<bool>::write(const bool& value) { return value; }
JsonObject Codec<bool>::schema() { return {{"type", "boolean"}}; }

Reading Codec<std::int64_t>::read(const Json& json, std::int64_t& out, UnknownKeys /*keys*/) {
  const auto number = integer_of(unquoted(json));
  if (!number) return mismatch(json, schema());
  out = *number;
  return {};
}
Json Codec<std::int64_t>::write(const std::int64_t& value) { return value; }
JsonObject Codec<std::int64_t>::schema() { return {{"type", "integer"}}; }

Reading Codec<double>::read(const Json& json, double& out, UnknownKeys /*keys*/) {
  const auto number = unquoted(json).try_to_number<double>();
  if (!number || !std::isfinite(*number)) return mismatch(json, schema());
  out = *number;
  return {};
}
Json Codec<double>::write(const double& value) { return value; }
JsonObject Codec<double>::schema() { return {{"type", "number"}}; }

Reading Codec<std::string>::read(const Json& json, std::string& out, UnknownKeys /*keys*/) {
  if (!json.is_string()) return mismatch(json, schema());
  out = text_of(json);
  return {};
}
Json Codec<std::string>::write(const std::string& value) { return Json(value); }
JsonObject Codec<std::string>::schema() { return {{"type", "string"}}; }

Reading Codec<Duration>::read(const Json& json, Duration& out, UnknownKeys /*keys*/) {
  // A number in a file could as well mean milliseconds, so it needs its unit.
  const auto span = parse_duration(json == 0 ? "0" : text_of(json));
  if (!span) return mismatch(json, schema());
  out = *span;
  return {};
}
Json Codec<Duration>::write(const Duration& value) { return Json(duration_text(value)); }
JsonObject Codec<Duration>::schema() { return {{"type", "string"}, {"format", "time-span"}}; }

Reading Codec<Json>::read(const Json& json, Json& out, UnknownKeys /*keys*/) {
  out = json;
  return {};
}
Json Codec<Json>::write(const Json& value) { return value; }
JsonObject Codec<Json>::schema() { return {}; }

}  // namespace rein
