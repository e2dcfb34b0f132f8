// One server, as `.mcp.json` has it.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/fields.hpp"
#include "plugins/bridges/mcp/wire/url.hpp"

namespace rein::mcp {

enum class Kind : std::uint8_t { stdio, http, sse };
constexpr auto names_of(Kind /*unused*/) { return std::array{"stdio", "http", "sse"}; }

struct OAuthClient {
  std::string id;
  std::string secret;
  std::string metadata_url;
  std::string scopes;
  std::uint16_t callback_port = 0;

  static void describe(Fields<OAuthClient>& fields);
};

struct Entry {
  Kind kind = Kind::stdio;
  std::string command;
  std::vector<std::string> args;
  Environment env;
  std::string cwd;
  std::string url;
  std::map<std::string, std::string> headers;
  OAuthClient oauth;
  /// In milliseconds, in place of the row's `callTimeout`.
  std::optional<std::int64_t> timeout;
  bool is_disabled = false;

  static void describe(Fields<Entry>& fields);
  /// Keys that only other clients know are passed over.
  static Result<Entry> parse(Json written);

  /// For people, without what an address may hold of keys.
  std::string target() const;
  /// The values that stand where keys do.
  std::vector<std::string> secrets() const;
};

/// Unset for a variable that is not set. An error for one that may not be used.
using Lookup = std::function<Result<std::optional<std::string>>(const std::string& name)>;

/// Fills in `${NAME}` and `${NAME:-default}`.
Result<Entry> with_variables(Entry entry, const Lookup& lookup);
/// For one whose variables are filled in.
Result<> check_address(const Entry& entry);

}  // namespace rein::mcp
