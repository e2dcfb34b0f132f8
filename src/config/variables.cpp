#include "config/variables.hpp"

#include "base/text.hpp"
#include "config/document.hpp"

namespace rein {
namespace {

constexpr std::string_view kOpening = "${env:";

Result<std::string> expand(std::string_view text, const VariableLookup& lookup) {
  std::string result;
  for (auto at = text.find(kOpening); at != std::string_view::npos; at = text.find(kOpening)) {
    const bool escaped = at > 0 && text[at - 1] == '$';
    result += text.substr(0, escaped ? at - 1 : at);
    text.remove_prefix(at + kOpening.size());
    if (escaped) {
      result += kOpening;
      continue;
    }
    const auto end = text.find('}');
    if (end == std::string_view::npos)
      return fail(kBadConfig, "\"${{env:\" has no closing \"}}\".");
    const auto inside = text.substr(0, end);
    const std::string name(inside.substr(0, inside.find(":-")));
    const auto value = lookup(name);
    if (!value && name.size() == inside.size()) {
      return fail(kBadConfig, "{0} is not set. Set it, or give a default: ${{env:{0}:-default}}.",
                  name);
    }
    result += value ? *value : inside.substr(name.size() + 2);
    text.remove_prefix(end + 1);
  }
  result += text;
  return result;
}

Result<> fill(const Row& row, Json& value, const std::string& path, const VariableLookup& lookup) {
  if (value.is_string()) {
    const auto text = expand(text_of(value), lookup);
    if (!text) return row.mistake(path, text.error().message);
    value = *text;
  } else if (auto* members = value.if_object()) {
    for (auto& entry : *members) {
      if (auto filled = fill(row, entry.value(), child_path(path, entry.key()), lookup); !filled)
        return filled;
    }
  } else if (auto* items = value.if_array()) {
    for (std::size_t i = 0; i < items->size(); ++i) {
      if (auto filled = fill(row, (*items)[i], child_path(path, std::to_string(i)), lookup);
          !filled)
        return filled;
    }
  }
  return {};
}

}  // namespace

Result<std::vector<Row>> with_variables(std::vector<Row> rows, const VariableLookup& lookup) {
  for (auto& row : rows) {
    if (row.disabled) continue;
    Json config = std::move(row.config);
    if (const auto filled = fill(row, config, "config", lookup); !filled)
      return fail(filled.error());
    row.config = std::move(config.get_object());
  }
  return rows;
}

}  // namespace rein
