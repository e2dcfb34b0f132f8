// Finding out who issues tokens for a server. Nothing that is sent here is secret.
#pragma once

#include "plugins/bridges/mcp/oauth/tokens.hpp"

namespace rein::mcp {

struct Issuer {
  /// The server, as tokens are to name it, and the scopes that it knows.
  std::string resource;
  std::string resource_scope;

  std::string name;
  Url authorization;
  Url token;
  std::optional<Url> registration;
  std::optional<Url> revocation;
  Json metadata;

  /// Whether that list in its metadata has that value.
  bool lists(std::string_view key, std::string_view value) const;
};

/// `metadata_url` is what the server's challenge named, if anything.
Task<Result<Issuer>> discover_issuer(Http& http, Url server, std::string metadata_url, Stop stop);

}  // namespace rein::mcp
