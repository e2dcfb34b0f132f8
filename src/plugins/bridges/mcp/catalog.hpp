#pragma once

#include <filesystem>

#include "plugins/bridges/mcp/config/definition.hpp"
#include "plugins/bridges/mcp/connection.hpp"

namespace rein::mcp {

/// One tool, as far as rein uses what a server says of it.
struct Offer {
  /// The server's own name for it.
  std::string name;
  std::string description;
  Json input_schema;
  Json output_schema;
  bool is_read_only = false;
  /// Other than this for the two tools that stand for the server's resources.
  std::string method = "tools/call";

  static void describe(Fields<Offer>& fields);
};

/// What a server offers. It is kept on disk, so that the server need not run until it is used.
struct Catalog {
  Era era = Era::modern;
  std::int64_t listed_at = 0;
  std::string instructions;
  /// Objects with a "name".
  std::vector<Json> prompts;
  /// Of the server's own tools.
  std::size_t count = 0;
  /// As the model knows them, sorted.
  std::vector<std::string> names;
  /// An `Offer` for each name. They stay text until they are needed, which keeps the start short.
  std::vector<std::string> offers;

  /// All but `offers`.
  static void describe(Fields<Catalog>& fields);

  std::optional<Offer> find(std::string_view name) const;
};

Task<Result<Catalog>> list_catalog(Connection& connection, const Definition& definition, Stop stop);

/// It depends on all that could make the server another. Only for one with a usable entry.
std::filesystem::path catalog_file(const std::filesystem::path& home, const Definition& definition);
// These block. A catalog that cannot be read or written is only listed again.
std::optional<Catalog> load_catalog(const std::filesystem::path& file);
void save_catalog(const std::filesystem::path& file, const Catalog& catalog);

}  // namespace rein::mcp
