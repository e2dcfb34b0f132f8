#include "plugins/bridges/mcp/wire/mirrored_headers.hpp"

#include <cctype>
#include <set>

#include "base/base64.hpp"

namespace rein::mcp {
namespace {

constexpr std::string_view kMark = "x-mcp-header";

std::string header_value(std::string_view text) {
  const bool is_plain =
      !text.empty() && trimmed(text) == text && !(text.starts_with("=?") && text.ends_with("?=")) &&
      std::ranges::all_of(text, [](unsigned char c) { return c >= ' ' && c <= '~'; });
  return is_plain ? std::string(text) : formatted("=?base64?{}?=", to_base64(text));
}

bool is_primitive(const Json& type) {
  const auto* choices = type.if_array();
  if (!choices) return type == "string" || type == "integer" || type == "boolean";
  return std::ranges::any_of(*choices, is_primitive) &&
         std::ranges::all_of(*choices,
                             [](auto& each) { return each == "null" || is_primitive(each); });
}

bool has_mark(const Json& value) {
  if (const auto* items = value.if_array()) return std::ranges::any_of(*items, has_mark);
  const auto* members = value.if_object();
  return members && std::ranges::any_of(*members, [](const auto& each) {
           return (each.key() == kMark && !each.value().is_object()) || has_mark(each.value());
         });
}

/// A mark may stand only on what is reached through "properties" alone.
bool check_marks(const Json& schema, std::set<std::string>& names) {
  const auto* members = schema.if_object();
  return !members || std::ranges::all_of(*members, [&](const auto& each) {
    const auto& [key, value] = each;
    if (key == kMark) {
      return is_header_name(text_of(value)) && is_primitive(member(schema, "type")) &&
             names.insert(lowered(text_of(value))).second;
    }
    if (key != "properties" || !value.is_object()) return !has_mark(value);
    return std::ranges::all_of(
        value.get_object(), [&](auto& property) { return check_marks(property.value(), names); });
  });
}

}  // namespace

bool is_header_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) ||
           std::string_view("!#$%&'*+-.^_`|~").contains(c);
  });
}

bool has_valid_header_marks(const Json& schema) {
  std::set<std::string> names;
  return check_marks(schema, names);
}

HttpHeaders argument_headers(const Json& schema, const Json& arguments) {
  HttpHeaders headers;
  const auto name = text_of(member(schema, kMark));
  if (is_header_name(name) && !arguments.is_null()) {
    const auto whole = integer_of(arguments);
    const auto text = whole ? std::to_string(*whole) : json_text(arguments);
    headers.emplace_back(formatted("Mcp-Param-{}", name),
                         header_value(arguments.is_string() ? text_of(arguments) : text));
  }
  if (const auto* properties = member(schema, "properties").if_object()) {
    for (const auto& [key, property] : *properties)
      headers.append_range(argument_headers(property, member(arguments, key)));
  }
  return headers;
}

HttpHeaders mirrored_headers(const Request& request) {
  auto headers = request.headers;
  headers.emplace_back("Mcp-Method", request.method);
  const auto& subject = member(request.params, request.method == "resources/read" ? "uri" : "name");
  if (subject.is_string()) headers.emplace_back("Mcp-Name", header_value(text_of(subject)));
  return headers;
}

}  // namespace rein::mcp
