#include "config/compose.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

struct Change {
  std::string id;
  std::optional<std::string> name;
  std::optional<bool> disabled;
  Json config;
  Json merge;
  Json append;

  static void describe(Fields<Change>& fields) {
    fields.required("id", &Change::id, "The row that this is about.").not_empty();
    fields.optional("name", &Change::name, "The row's plugin.");
    fields.optional("disabled", &Change::disabled);
    fields.optional("config", &Change::config);
    fields.optional("merge", &Change::merge);
    fields.optional("append", &Change::append);
  }
};

/// One value of a patch.
struct Place {
  const Document& document;
  const Json& value;
  std::string path;

  Place at(std::string_view key) const {
    return {document, member(value, key), child_path(path, key)};
  }
  Place at(std::size_t index) const {
    return {document, value.get_array()[index], child_path(path, std::to_string(index))};
  }
  std::string origin() const { return origin_of(document.origins, path); }
  std::unexpected<Error> mistake(std::string_view problem) const {
    return fail(kBadConfig, "{}: {}", origin(), problem);
  }
};

void forget_origins(Row& row, const std::string& path) {
  std::erase_if(row.origins, [&](const auto& entry) {
    return entry.first == path || entry.first.starts_with(path + '.');
  });
}

void copy_origins(Row& row, const std::string& path, const Place& source) {
  forget_origins(row, path);
  row.origins[path] = source.origin();
  const auto prefix = source.path + '.';
  const auto& origins = source.document.origins;
  for (auto at = origins.lower_bound(prefix); at != origins.end() && at->first.starts_with(prefix);
       ++at) {
    row.origins[child_path(path, at->first.substr(prefix.size()))] = at->second;
  }
}

/// Objects merge key by key, a null removes its key, and anything else replaces.
void merge_into(Row& row, JsonObject& target, const std::string& path, const Place& source) {
  for (const auto& entry : source.value.get_object()) {
    const auto value = source.at(entry.key());
    const auto value_path = child_path(path, entry.key());
    if (value.value.is_null()) {
      target.erase(entry.key());
      forget_origins(row, value_path);
    } else if (auto& slot = target[entry.key()]; slot.is_object() && value.value.is_object()) {
      merge_into(row, slot.get_object(), value_path, value);
    } else {
      slot = value.value;
      copy_origins(row, value_path, value);
    }
  }
}

/// Adds to lists, so that one layer's rules do not take the place of another's.
Result<> append_to(Row& row, const Place& source) {
  for (const auto& [key, items] : source.value.get_object()) {
    auto& list = row.config[key];
    if (list.is_null()) list.emplace_array();
    if (!list.is_array() || !items.is_array()) {
      return source.at(key).mistake(
          formatted(R"(row "{}": "append" adds a list to a list, and "{}" is not one.)", row.id,
                    std::string_view(key)));
    }
    for (const auto& item : items.get_array()) {
      if (!std::ranges::contains(list.get_array(), item)) list.get_array().push_back(item);
    }
    auto& origin = row.origins[child_path("config", key)];
    if (const auto added = source.at(key).origin(); !origin.ends_with(added))
      origin += (origin.empty() ? "" : ", ") + added;
  }
  return {};
}

Result<Change> read_change(const Place& entry) {
  auto change = from_json<Change>(entry.value);
  if (change) return std::move(*change);
  const auto& error = change.error();
  const auto id = text_of(member(entry.value, "id"));
  const auto row = id.empty() ? std::string() : formatted("row \"{}\": ", id);
  const bool meant_insert = id.empty() && nearest(error.path, {"insert"});
  return entry.at(error.path)
      .mistake(meant_insert
                   ? formatted(R"("{}" is not a known name. Did you mean "insert"?)", error.path)
                   : row + error.message());
}

Result<> apply_change(Row& row, const Change& change, const Place& entry) {
  for (const auto* key : {"config", "merge", "append"}) {
    const auto settings = entry.at(key);
    if (settings.value.is_null() || settings.value.is_object()) continue;
    return settings.mistake(formatted(R"(row "{}": "{}" must hold keys and values.)", row.id, key));
  }
  if (!change.disabled && entry.value.get_object().contains("disabled")) {
    return entry.at("disabled")
        .mistake(formatted(R"(row "{}": "disabled" needs true or false.)", row.id));
  }
  if (change.config.is_object() || (change.name && *change.name != row.name)) {
    row.config.clear();
    forget_origins(row, "config");
    row.origins["config"] = entry.origin();
  }
  if (change.name) {
    row.name = *change.name;
    row.origins["name"] = entry.at("name").origin();
  }
  if (change.disabled) {
    row.disabled = *change.disabled;
    row.origins["disabled"] = entry.at("disabled").origin();
  }
  if (change.config.is_object()) merge_into(row, row.config, "config", entry.at("config"));
  if (change.merge.is_object()) merge_into(row, row.config, "config", entry.at("merge"));
  return change.append.is_object() ? append_to(row, entry.at("append")) : Result<>();
}

Result<> insert_row(std::vector<Row>& rows, const Place& entry) {
  const auto change = read_change(entry);
  if (!change) return fail(change.error());
  if (const auto twin = std::ranges::find(rows, change->id, &Row::id); twin != rows.end()) {
    return entry.mistake(formatted(R"(row "{}": {} has that id already. Choose another, or change )"
                                   R"(that row with an entry that has no "insert".)",
                                   change->id, origin_of(twin->origins, "")));
  }
  // A row that names no plugin has the plugin of its own name.
  rows.push_back({.id = change->id, .name = change->id, .origins = {{"", entry.origin()}}});
  return apply_change(rows.back(), *change, entry);
}

Result<> change_row(std::vector<Row>& rows, const Place& entry) {
  const auto change = read_change(entry);
  if (!change) return fail(change.error());
  const auto row = std::ranges::find(rows, change->id, &Row::id);
  if (row != rows.end()) return apply_change(*row, *change, entry);
  std::vector<std::string> ids;
  ids.reserve(rows.size());
  for (const auto& each : rows) ids.push_back(each.id);
  return entry.at("id").mistake(
      formatted("There is no row \"{}\". {}", change->id, suggestion(change->id, ids)));
}

using EntryReader = Result<>(std::vector<Row>&, const Place&);

Result<> apply_each(std::vector<Row>& rows, const Place& list, EntryReader& apply) {
  if (list.value.is_null()) return {};
  if (!list.value.is_array())
    return list.mistake(R"(A list belongs here. Start each entry with "- ".)");
  for (std::size_t i = 0; i < list.value.get_array().size(); ++i) {
    if (auto applied = apply(rows, list.at(i)); !applied) return applied;
  }
  return {};
}

Result<> apply_entry(std::vector<Row>& rows, const Place& entry) {
  const auto* keys = entry.value.if_object();
  if (!keys || !keys->contains("insert")) return change_row(rows, entry);
  if (keys->size() > 1) {
    return entry.mistake(
        R"("insert" stands alone in its entry. Indent its rows under it, as a list.)");
  }
  return apply_each(rows, entry.at("insert"), insert_row);
}

}  // namespace

Result<std::vector<Row>> compose(std::span<const Document> patches) {
  std::vector<Row> rows;
  for (const auto& patch : patches) {
    const auto applied = apply_each(rows, {patch, patch.value, ""}, apply_entry);
    if (!applied) return fail(applied.error());
  }
  return rows;
}

}  // namespace rein
