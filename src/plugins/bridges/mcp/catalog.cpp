#include "plugins/bridges/mcp/catalog.hpp"

#include <set>

#include "base/paths.hpp"
#include "base/utf8.hpp"
#include "plugins/bridges/mcp/names.hpp"
#include "plugins/bridges/mcp/wire/mirrored_headers.hpp"

namespace rein::mcp {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestInstructions = 8000;
constexpr auto kLongestUnused = std::chrono::days(30);

JsonObject object_schema(JsonObject properties = {}) {
  return {{"type", "object"}, {"properties", std::move(properties)}};
}

Offer offer_of(const Json& tool) {
  const auto& schema = member(tool, "inputSchema");
  Offer offer{.name = std::string(text_of(member(tool, "name"))),
              .description = std::string(text_of(member(tool, "description"))),
              .input_schema = schema.is_object() ? schema : Json(object_schema()),
              .output_schema = member(tool, "outputSchema"),
              .is_read_only = member(member(tool, "annotations"), "readOnlyHint") == true};
  if (offer.description.empty()) offer.description = text_of(member(tool, "title"));
  return offer;
}

std::vector<Offer> resource_offers(const std::string& server) {
  auto by_uri = object_schema({{"uri", JsonObject{{"type", "string"}}}});
  by_uri["required"] = JsonArray(1, "uri");
  return {{"list_resources",
           formatted("List the resources of the MCP server {}, and its URI templates.", server),
           object_schema(), nullptr, true, "resources/list"},
          {"read_resource", formatted("Read a resource of the MCP server {}.", server), by_uri,
           nullptr, true, "resources/read"}};
}

std::vector<Offer> usable_offers(const JsonArray& tools, bool has_headers) {
  std::vector<Offer> offers;
  std::set<std::string> seen;
  for (const auto& tool : tools) {
    auto offer = offer_of(tool);
    if (!offer.name.empty() && seen.insert(offer.name).second &&
        (!has_headers || has_valid_header_marks(offer.input_schema)))
      offers.push_back(std::move(offer));
  }
  return offers;
}

void put_offers(Catalog& catalog, const std::string& prefix, const std::vector<Offer>& offers) {
  const auto names =
      tool_names(prefix, {std::from_range, offers | std::views::transform(&Offer::name)});
  std::map<std::string_view, const Offer*> sorted;
  for (std::size_t i = 0; i < offers.size(); ++i) sorted[names[i]] = &offers[i];
  for (const auto& [name, offer] : sorted) {
    catalog.names.emplace_back(name);
    catalog.offers.push_back(json_text(to_json(*offer)));
  }
}

}  // namespace

void Offer::describe(Fields<Offer>& fields) {
  fields.required("name", &Offer::name);
  fields.optional("description", &Offer::description);
  fields.required("inputSchema", &Offer::input_schema);
  fields.optional("outputSchema", &Offer::output_schema);
  fields.optional("readOnly", &Offer::is_read_only);
  fields.optional("method", &Offer::method);
}

void Catalog::describe(Fields<Catalog>& fields) {
  fields.required("era", &Catalog::era);
  fields.required("listedAt", &Catalog::listed_at);
  fields.optional("instructions", &Catalog::instructions);
  fields.optional("prompts", &Catalog::prompts);
  fields.required("count", &Catalog::count);
  fields.required("names", &Catalog::names);
}

std::optional<Offer> Catalog::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(names, name);
  if (found == names.end() || *found != name) return std::nullopt;
  const auto& text = offers.at(static_cast<std::size_t>(found - names.begin()));
  auto offer = from_json<Offer>(parse_json(text).value_or(Json()));
  return offer ? std::optional(std::move(*offer)) : std::nullopt;
}

Task<Result<Catalog>> list_catalog(Connection& connection, const Definition& definition,
                                   Stop stop) {
  // Some servers have tools and do not say so.
  const auto tools = co_await connection.list("tools/list", "tools", stop);
  if (!tools && (tools.error().code != kServerError || connection.capability("tools").is_object()))
    co_return fail(tools.error());
  const bool has_headers = connection.era() == Era::modern && definition.entry->kind == Kind::http;
  auto offers = usable_offers(tools.value_or(JsonArray()), has_headers);
  const auto instructions = trimmed(text_of(member(connection.greeting(), "instructions")));
  Catalog catalog{.era = connection.era(),
                  .instructions = abridged_by_words(instructions, kLongestInstructions),
                  .count = offers.size()};
  if (connection.capability("resources").is_object())
    offers.append_range(resource_offers(definition.name));
  put_offers(catalog, definition.prefix, offers);
  if (!connection.capability("prompts").is_object()) co_return catalog;
  const auto prompts = co_await connection.list("prompts/list", "prompts", stop);
  if (stop.requested()) co_return cancelled();
  for (const auto& prompt : prompts.value_or(JsonArray())) {
    if (!text_of(member(prompt, "name")).empty()) catalog.prompts.push_back(prompt);
  }
  co_return catalog;
}

fs::path catalog_file(const fs::path& home, const Definition& definition) {
  const auto identity = formatted("{}\n{}\n{}", definition.name, definition.is_confined,
                                  json_text(to_json(definition.entry.value())));
  return home / "mcp/catalogs" / (sha256(identity).substr(0, 32) + ".jsonl");
}

std::optional<Catalog> load_catalog(const fs::path& file) {
  const auto text = read_file(file, 2 * kLargestMessage).value_or("");
  const auto lines = split(text, '\n');
  if (lines.empty()) return std::nullopt;
  auto catalog = from_json<Catalog>(parse_json(lines.front()).value_or(Json()));
  if (!catalog || catalog->names.size() != lines.size() - 1 || !text.ends_with('\n'))
    return std::nullopt;
  catalog->offers.assign(lines.begin() + 1, lines.end());
  return std::move(*catalog);
}

void save_catalog(const fs::path& file, const Catalog& catalog) {
  auto text = json_text(to_json(catalog)) + '\n';
  for (const auto& offer : catalog.offers) text.append(offer).push_back('\n');
  std::ignore = write_private_file(file, text);
  // Each change to an entry leaves one behind.
  const auto oldest = fs::file_time_type::clock::now() - kLongestUnused;
  for (const auto& other : entries_of(file.parent_path())) {
    std::error_code error;
    if (fs::last_write_time(other, error) < oldest && !error) fs::remove(other, error);
  }
}

}  // namespace rein::mcp
