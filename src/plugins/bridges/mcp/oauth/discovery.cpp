#include "plugins/bridges/mcp/oauth/discovery.hpp"

#include "base/utf8.hpp"

namespace rein::mcp {
namespace {

std::string without_last_slash(std::string_view text) {
  return std::string(text.substr(0, text.size() - (text.ends_with('/') ? 1 : 0)));
}

/// A server elsewhere may not have rein call on this machine, or in the clear.
Result<Url> named_by(const Url& server, std::string_view text) {
  const auto url = Url::parse(text);
  if (url && url->user.empty() && url->is_secure() && (server.is_loopback() || !url->is_loopback()))
    return *url;
  return fail(kLoginFailed, "The login would use \"{}\", which is no public https address.",
              abridged(text, 200));
}

/// Null if none of them has a document.
Task<Result<Json>> first_document(Http& http, std::vector<Url> places, Stop stop) {
  for (auto& place : places) {
    auto reply = co_await fetch_json(http, std::move(place), {.method = "GET"}, stop);
    if (!reply && reply.error().code != kRefused) co_return fail(reply.error());
    if (reply && is_success(reply->status) && reply->body.is_object())
      co_return std::move(reply->body);
  }
  co_return Json();
}

Url well_known(const Url& of, std::string_view name, std::string_view suffix) {
  return {.origin = of.origin, .path = formatted("/.well-known/{}{}", name, suffix)};
}

Task<Result<Json>> resource_metadata(Http& http, Url server, std::string named, Stop stop) {
  std::vector<Url> places;
  if (!named.empty()) {
    const auto url = named_by(server, named);
    if (!url) co_return fail(url.error());
    places.push_back(*url);
  }
  if (const auto path = without_last_slash(server.path); !path.empty())
    places.push_back(well_known(server, "oauth-protected-resource", path));
  places.push_back(well_known(server, "oauth-protected-resource", ""));
  co_return co_await first_document(http, std::move(places), std::move(stop));
}

Task<Result<Json>> issuer_metadata(Http& http, const Url& issuer, Stop stop) {
  const auto path = without_last_slash(issuer.path);
  std::vector places{well_known(issuer, "oauth-authorization-server", path),
                     well_known(issuer, "openid-configuration", path)};
  if (!path.empty())
    places.push_back({.origin = issuer.origin, .path = path + "/.well-known/openid-configuration"});
  return first_document(http, std::move(places), std::move(stop));
}

/// Otherwise a server could have rein fetch it a token that is meant for another.
bool covers(std::string_view resource, const Url& server) {
  const auto url = Url::parse(resource);
  return url && url->origin == server.origin &&
         (server.path + '/').starts_with(without_last_slash(url->path) + '/');
}

Result<Issuer> with_endpoints(Issuer issuer, const Url& server) {
  const auto endpoint = [&](const char* key) {
    return named_by(server, text_of(member(issuer.metadata, key)));
  };
  const auto authorization = endpoint("authorization_endpoint");
  const auto token = endpoint("token_endpoint");
  if (!authorization || !token) return fail((token ? authorization : token).error());
  if (!issuer.lists("code_challenge_methods_supported", "S256"))
    return fail(kLoginFailed, "{} does not offer PKCE with S256, which MCP requires.", issuer.name);
  issuer.authorization = *authorization;
  issuer.token = *token;
  if (const auto url = endpoint("registration_endpoint")) issuer.registration = *url;
  if (const auto url = endpoint("revocation_endpoint")) issuer.revocation = *url;
  return issuer;
}

}  // namespace

bool Issuer::lists(std::string_view key, std::string_view value) const {
  const auto* list = member(metadata, key).if_array();
  return list && std::ranges::contains(*list, value, [](auto& each) { return text_of(each); });
}

Task<Result<Issuer>> discover_issuer(Http& http, Url server, std::string metadata_url, Stop stop) {
  if (!server.is_secure())
    co_return fail(kLoginFailed, "A token would travel to {} in the clear. Use https.",
                   server.origin);
  const auto described = co_await resource_metadata(http, server, std::move(metadata_url), stop);
  if (!described) co_return fail(described.error());
  const auto words = [&](const char* key) {
    return from_json<std::vector<std::string>>(member(*described, key))
        .value_or(std::vector<std::string>());
  };

  // A server of 2025-03-26 has no such document, and is its own issuer.
  Issuer issuer{described->is_null() ? server.origin + server.path
                                     : std::string(text_of(member(*described, "resource"))),
                joined(words("scopes_supported"), " ")};
  if (!covers(issuer.resource, server)) {
    co_return fail(kLoginFailed, "It asks for a token for \"{}\", which is not its own address.",
                   abridged(issuer.resource, 200));
  }
  const auto names = words("authorization_servers");
  const auto expected = names.empty() ? server.origin : names.front();
  const auto place = named_by(server, expected);
  auto metadata = place ? co_await issuer_metadata(http, *place, stop) : fail(place.error());
  if (!metadata) co_return fail(metadata.error());
  if (metadata->is_null()) {
    co_return fail(kLoginFailed,
                   "{} offers no OAuth login. If the server takes a key, give it in a header.",
                   place->origin);
  }
  issuer.metadata = std::move(*metadata);
  issuer.name = text_of(member(issuer.metadata, "issuer"));
  if (without_last_slash(issuer.name) != without_last_slash(expected)) {
    co_return fail(kLoginFailed, "The metadata of {} is for another issuer, \"{}\".", expected,
                   abridged(issuer.name, 200));
  }
  co_return with_endpoints(std::move(issuer), server);
}

}  // namespace rein::mcp
