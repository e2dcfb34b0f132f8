#include "app/config_dump.hpp"

#include "base/text.hpp"
#include "config/document.hpp"

namespace rein {
namespace {

void add_line(std::string& out, std::string_view text, std::string_view origin) {
  out += formatted("{:<52}  # {}\n", text, origin);
}

/// JSON is YAML, and its quotes keep any text a string.
void add_members(std::string& out, const Row& row, const JsonObject& members,
                 const std::string& path, std::size_t indent) {
  for (const auto& entry : members) {
    const auto key = formatted("{:{}}{}:", "", indent, std::string_view(entry.key()));
    const auto member_path = child_path(path, entry.key());
    if (const auto* inner = entry.value().if_object(); inner && !inner->empty()) {
      out += key + '\n';
      add_members(out, row, *inner, member_path, indent + 2);
    } else {
      const bool is_set = row.origins.contains(member_path);
      add_line(out, key + ' ' + json_text(entry.value()),
               is_set ? origin_of(row.origins, member_path) : "default");
    }
  }
}

std::string dump_rows(std::span<const Row> rows, std::span<const Plugin> catalog) {
  std::string out;
  for (const auto& row : rows) {
    add_line(out, "- id: " + row.id, origin_of(row.origins, ""));
    if (row.name != row.id) add_line(out, "  name: " + row.name, origin_of(row.origins, "name"));
    if (row.origins.contains("disabled")) {
      add_line(out, formatted("  disabled: {}", row.disabled), origin_of(row.origins, "disabled"));
    }
    const auto plugin = std::ranges::find(catalog, row.name, &Plugin::name);
    auto settings = plugin == catalog.end() ? JsonObject() : plugin->settings().defaults();
    for (const auto& entry : row.config) settings[entry.key()] = entry.value();
    if (settings.empty()) continue;
    out += "  config:\n";
    add_members(out, row, settings, "config", 4);
  }
  return out;
}

Task<Result<ExitCode>> dump(Invoked& invoked) {
  co_return done_after(co_await invoked.print(dump_rows(invoked.written_rows, invoked.catalog)));
}

}  // namespace

Subcommand config_dump_command() {
  return {"config dump", "Print the plugin tree, with each value's origin", &dump, Setup::agent};
}

}  // namespace rein
