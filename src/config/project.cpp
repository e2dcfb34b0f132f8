#include "config/project.hpp"

#include "base/codec.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

/// A variable could put a secret into a rule, and from there into what the model is told.
Json without_variables(const Json& list) {
  return parse_json(replaced(json_text(list), "${env:", "$${env:")).value_or(Json());
}

/// A limit as a number, where unset is endless.
double amount_of(std::string_view key, const Json& value) {
  if (key == "maxTime")
    return static_cast<double>(from_json<Duration>(value).value_or(Duration::max()).count());
  return from_json<double>(value).value_or(static_cast<double>(Duration::max().count()));
}

/// How a setting is applied if it is a restriction: "append", "merge", or "" if it is not one.
std::string_view as_restriction(const Row& row, std::string_view key, const Json& value) {
  if (row.id == "permissions" && (key == "deny" || key == "ask")) return "append";
  if (row.id == "sandbox" && (key == "hide" || key == "readOnly")) return "append";
  if (row.id == "sandbox" && key == "mode" && lowered(text_of(value)) == "read-only")
    return "merge";
  if (row.id != "limits") return "";
  // What a variable sets is not known here, so it is not replaced.
  const auto& current = member(row.config, key);
  const bool is_lower =
      !text_of(current).contains('$') && amount_of(key, value) < amount_of(key, current);
  return is_lower ? "merge" : "";
}

class Filter {
 public:
  Filter(const Document& patch, std::span<const Row> rows)
      : patch_(patch), rows_(rows.begin(), rows.end()) {}

  Restrictions run() && {
    const auto* entries = patch_.value.if_array();
    result_.has_more = !entries && !patch_.value.is_null();
    for (std::size_t i = 0; entries && i < entries->size(); ++i)
      add_entry((*entries)[i], std::to_string(i));
    result_.patch.value = std::move(kept_);
    return std::move(result_);
  }

 private:
  void add_entry(const Json& entry, const std::string& path) {
    const auto row = std::ranges::find(rows_, text_of(member(entry, "id")), &Row::id);
    result_.has_more |= row == rows_.end();
    if (row == rows_.end()) return;
    for (const auto& [name, value] : entry.get_object()) {
      const std::string_view key = name;
      if (key == "disabled" && row->id.starts_with("tool-") &&
          from_json<bool>(value).value_or(false)) {
        keep(JsonObject{{"id", row->id}, {"disabled", true}}, child_path(path, key));
      } else if ((key == "config" || key == "merge" || key == "append") && value.is_object()) {
        add_settings(*row, value.get_object(), child_path(path, key));
      } else {
        result_.has_more |= key != "id";
      }
    }
  }

  void add_settings(Row& row, const JsonObject& settings, const std::string& path) {
    for (const auto& [key, value] : settings) {
      const auto how = as_restriction(row, key, value);
      result_.has_more |= how.empty();
      if (how.empty()) continue;
      keep(JsonObject{{"id", row.id}, {how, JsonObject{{key, without_variables(value)}}}},
           child_path(path, key));
      if (how == "merge") row.config[key] = value;
    }
  }

  void keep(JsonObject entry, const std::string& path) {
    result_.patch.origins[std::to_string(kept_.size())] = origin_of(patch_.origins, path);
    kept_.push_back(std::move(entry));
  }

  const Document& patch_;
  std::vector<Row> rows_;
  JsonArray kept_;
  Restrictions result_;
};

}  // namespace

Restrictions restrictions_of(const Document& patch, std::span<const Row> rows) {
  return Filter(patch, rows).run();
}

}  // namespace rein
