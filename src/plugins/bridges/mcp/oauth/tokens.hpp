#pragma once

#include "plugins/bridges/mcp/services.hpp"
#include "plugins/bridges/mcp/wire/web.hpp"

namespace rein::mcp {

inline constexpr std::string_view kLoginFailed = "MCP_LOGIN_FAILED";

/// What a server's WWW-Authenticate header asks for.
struct Challenge {
  std::string error;
  std::string scope;
  std::string metadata_url;

  static Challenge of(const HttpHeaders& headers);
};

/// Each word of both, once.
std::string scope_union(std::string_view first, std::string_view second);

/// All that is kept for one server. It is one credential, so that it changes as a whole.
struct Login {
  std::string issuer;
  std::string token_endpoint;
  std::string revocation_endpoint;
  std::string auth_method;
  std::string client_id;
  std::string client_secret;
  std::string resource;
  std::string scope;
  std::string access_token;
  std::string refresh_token;
  /// In milliseconds since 1970, and a little early. 0 if it is not known.
  std::int64_t renew_at = 0;
  /// What the server has asked for since, for the next login.
  std::string wanted_scope;
  std::string metadata_url;

  static void describe(Fields<Login>& fields);
};

/// The OAuth tokens for one address. Other reins share them through the store of credentials.
class Tokens {
 public:
  Tokens(Services& services, const Url& server);

  const Login& login() const { return login_; }

  /// The one to send, which is first renewed if it is about to expire. Empty if there is none.
  Task<std::string> current(Stop stop);
  /// Another for one that was refused: from the store, or else a new one if it `may_refresh`.
  /// Empty if only a login can help.
  Task<Result<std::string>> replace(std::string refused, bool may_refresh, Stop stop);
  Task<> remember(Challenge challenge);

  /// Asks the token endpoint of `login` with that grant, and stores the outcome.
  Task<Result<>> obtain(Login login, Form grant, Stop stop);
  /// Also asks the issuer to revoke them.
  Task<Result<>> forget(Stop stop);

 private:
  void adopt(Login login);
  void take_stored();
  /// Keeps every rein from changing the login, and reads it again.
  Task<Result<File>> lock(Stop stop);
  Task<Result<>> save(Login login);
  Task<Result<JsonReply>> ask(const Login& login, std::string endpoint, Form form, Stop stop);

  Services& services_;
  std::string key_;
  Login login_;
};

}  // namespace rein::mcp
