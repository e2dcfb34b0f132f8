#include "plugins/tools/code/declarations.hpp"

#include "base/text.hpp"

namespace rein {
namespace {

std::string comment(std::string_view text) {
  return text.empty() ? ""
                      : formatted("/** {} */ ", replaced(replaced(text, "*/", "*\\/"), "\n", " "));
}

std::string key_of(std::string_view name) {
  const bool is_plain =
      !name.empty() && !std::isdigit(static_cast<unsigned char>(name.front())) &&
      std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
  return is_plain ? std::string(name) : json_text(Json(name));
}

struct TypeWriter {
  std::string of(const Json& schema) const {
    if (const auto* object = schema.if_object(); object && object->contains("const"))
      return json_text(object->at("const"));
    if (const auto* values = member(schema, "enum").if_array()) return union_of(*values, json_text);
    for (const auto* key : {"oneOf", "anyOf"}) {
      if (const auto* options = member(schema, key).if_array())
        return union_of(*options, std::bind_front(&TypeWriter::of, this));
    }
    const auto& type = member(schema, "type");
    if (const auto* types = type.if_array())
      return union_of(*types, [&](const Json& each) { return named(text_of(each), schema); });
    return named(text_of(type), schema);
  }

  static std::string union_of(const JsonArray& options,
                              const std::function<std::string(const Json&)>& write) {
    return options.empty()
               ? "never"
               : joined({std::from_range, options | std::views::transform(write)}, " | ");
  }

  std::string named(std::string_view type, const Json& schema) const {
    if (type == "integer") return "number";
    if (type == "string" || type == "number" || type == "boolean" || type == "null")
      return std::string(type);
    if (type == "object" || member(schema, "properties").is_object()) return object(schema);
    if (type != "array") return "unknown";
    const auto item = of(member(schema, "items"));
    return item.contains(" | ") ? formatted("({})[]", item) : item + "[]";
  }

  std::string object(const Json& schema) const {
    const auto* properties = member(schema, "properties").if_object();
    if (!properties)
      return formatted("Record<string, {}>", of(member(schema, "additionalProperties")));
    const auto* required = member(schema, "required").if_array();
    std::vector<std::string> members;
    for (const auto& [name, property] : *properties) {
      const bool is_required = required && std::ranges::contains(*required, Json(name));
      members.push_back(formatted(
          "{}{}{}: {}", has_descriptions ? comment(text_of(member(property, "description"))) : "",
          key_of(name), std::string_view(is_required ? "" : "?"), of(property)));
    }
    return formatted("{{{}}}", joined(members, "; "));
  }

  bool has_descriptions;
};

}  // namespace

std::string declaration_of(const Tool& tool, bool has_descriptions) {
  const auto& schema = tool.schema();
  const auto value = tool.value_schema();
  return formatted("{}{}(args: {}): Promise<{}>;",
                   has_descriptions ? comment(schema.description) : "", key_of(schema.name),
                   TypeWriter{has_descriptions}.of(*schema.parameters),
                   value.is_null() ? "string" : TypeWriter{true}.of(value));
}

}  // namespace rein
