#include "plugins/bridges/mcp/oauth/login.hpp"

#include <charconv>

#include "base/base64.hpp"
#include "base/ids.hpp"
#include "base/paths.hpp"
#include "base/utf8.hpp"
#include "plugins/bridges/mcp/oauth/callback.hpp"
#include "plugins/bridges/mcp/oauth/discovery.hpp"

namespace rein::mcp {
namespace {

constexpr std::string_view kMethods = "token_endpoint_auth_methods_supported";

std::string random_secret() { return random_id() + random_id() + random_id() + random_id(); }

std::string code_challenge(const std::string& verifier) {
  const auto digits = sha256(verifier);
  std::string digest;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    unsigned char byte = 0;
    std::from_chars(digits.data() + at, digits.data() + at + 2, byte, 16);
    digest += static_cast<char>(byte);
  }
  return replaced(replaced(replaced(to_base64(digest), "+", "-"), "/", "_"), "=", "");
}

std::string method_with_secret(const Issuer& issuer) {
  const bool wants_post = issuer.lists(kMethods, "client_secret_post") &&
                          !issuer.lists(kMethods, "client_secret_basic");
  return wants_post ? "client_secret_post" : "client_secret_basic";
}

Task<Result<>> register_client(Http& http, const Issuer& issuer, std::string redirect, Login& login,
                               Stop stop) {
  if (!issuer.registration) {
    co_return fail(kLoginFailed,
                   "{} does not register clients by itself. Register one there, and give its "
                   "clientId and callbackPort under \"oauth\" in the server's entry.",
                   issuer.name);
  }
  const bool may_be_public =
      issuer.lists(kMethods, "none") || member(issuer.metadata, kMethods).is_null();
  const auto wanted = may_be_public ? "none" : method_with_secret(issuer);
  JsonObject client{{"client_name", "rein"},
                    {"application_type", "native"},
                    {"redirect_uris", JsonArray(1, Json(redirect))},
                    {"grant_types", JsonArray{"authorization_code", "refresh_token"}},
                    {"response_types", JsonArray(1, "code")},
                    {"token_endpoint_auth_method", wanted}};
  if (!login.scope.empty()) client["scope"] = login.scope;
  const auto reply = co_await fetch_json(
      http, *issuer.registration,
      {.headers = {{"Content-Type", "application/json"}}, .body = json_text(client)}, stop);
  if (!reply) co_return fail(reply.error());
  login.client_id = text_of(member(reply->body, "client_id"));
  login.client_secret = text_of(member(reply->body, "client_secret"));
  login.auth_method = text_of(member(reply->body, "token_endpoint_auth_method"));
  if (login.auth_method.empty()) login.auth_method = wanted;
  if (is_success(reply->status) && !login.client_id.empty()) co_return {};
  co_return fail(kLoginFailed, "{} would not register rein ({}).", issuer.name, reply->complaint());
}

/// By the user's own client, a document that describes one, or a new registration.
Task<Result<>> identify(Http& http, const Issuer& issuer, OAuthClient client, std::string redirect,
                        Login& login, Stop stop) {
  if (client.id.empty() && member(issuer.metadata, "client_id_metadata_document_supported") == true)
    client = {.id = client.metadata_url};
  if (client.id.empty())
    co_return co_await register_client(http, issuer, std::move(redirect), login, std::move(stop));
  login.client_id = client.id;
  login.client_secret = client.secret;
  login.auth_method = client.secret.empty() ? "none" : method_with_secret(issuer);
  co_return {};
}

/// What was granted before is asked for again, so that more for one tool is not less for another.
std::string scope_for(const Issuer& issuer, const OAuthClient& client, const Challenge& challenge,
                      const Login& earlier) {
  auto scope = client.scopes.empty() ? challenge.scope : client.scopes;
  if (client.scopes.empty()) {
    scope = scope_union(scope, earlier.wanted_scope);
    if (scope.empty()) scope = issuer.resource_scope;
    if (earlier.issuer == issuer.name) scope = scope_union(earlier.scope, scope);
  }
  const bool offers_refresh = !scope.empty() && issuer.lists("scopes_supported", "offline_access");
  return scope_union(scope, offers_refresh ? "offline_access" : "");
}

/// Nothing in an answer is believed, not even an error, until it is known to be the issuer's.
Result<std::string> code_in(Form answer, const Issuer& issuer) {
  const bool must_be_named =
      answer.contains("iss") ||
      member(issuer.metadata, "authorization_response_iss_parameter_supported") == true;
  if (must_be_named && answer["iss"] != issuer.name)
    return fail(kLoginFailed, "The answer to the login is not from {}, and was not used.",
                issuer.name);
  if (!answer["code"].empty()) return answer["code"];
  return fail(kLoginFailed, "The login was refused: {}",
              abridged(trimmed(answer["error"] + ' ' + answer["error_description"]), 300));
}

}  // namespace

Task<Result<>> log_in(Services& services, Url server, OAuthClient client, Challenge challenge,
                      McpBrowser browser, Stop stop) {
  Tokens tokens(services, server);
  const auto earlier = tokens.login();
  if (challenge.metadata_url.empty()) challenge.metadata_url = earlier.metadata_url;
  const auto issuer = co_await discover_issuer(services.http, server, challenge.metadata_url, stop);
  if (!issuer) co_return fail(issuer.error());
  if (!client.id.empty() && client.id == earlier.client_id && issuer->name != earlier.issuer) {
    co_return fail(kLoginFailed,
                   "Your client is for {}, and the server now names {}. If that is right, run rein "
                   "mcp logout first.",
                   earlier.issuer, issuer->name);
  }
  auto callback = LoginCallback::open(client.callback_port);
  if (!callback) co_return fail(callback.error());
  Login login{.issuer = issuer->name,
              .token_endpoint = issuer->token.text(),
              .revocation_endpoint = issuer->revocation.transform(&Url::text).value_or(""),
              .resource = issuer->resource,
              .scope = scope_for(*issuer, client, challenge, earlier),
              .metadata_url = challenge.metadata_url};
  const auto known =
      co_await identify(services.http, *issuer, client, callback->address, login, stop);
  if (!known) co_return known;

  const auto state = random_secret();
  const auto verifier = random_secret();
  auto page = issuer->authorization;
  page.query +=
      (page.query.empty() ? "" : "&") + form_text({{"response_type", "code"},
                                                   {"client_id", login.client_id},
                                                   {"redirect_uri", callback->address},
                                                   {"scope", login.scope},
                                                   {"resource", login.resource},
                                                   {"state", state},
                                                   {"code_challenge", code_challenge(verifier)},
                                                   {"code_challenge_method", "S256"}});
  browser.open(page.text());
  const auto code =
      (co_await callback->wait(state, browser, stop)).and_then([&](const Form& answer) {
        return code_in(answer, *issuer);
      });
  if (!code) co_return fail(code.error());
  co_return co_await tokens.obtain(std::move(login),
                                   {{"grant_type", "authorization_code"},
                                    {"code", *code},
                                    {"redirect_uri", callback->address},
                                    {"code_verifier", verifier}},
                                   stop);
}

}  // namespace rein::mcp
