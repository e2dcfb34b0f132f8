#include "plugins/bridges/mcp/oauth/tokens.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "async/offload.hpp"
#include "base/base64.hpp"
#include "base/paths.hpp"
#include "plugins/bridges/mcp/wire/transport.hpp"

namespace rein::mcp {
namespace {

constexpr std::size_t kLongestParameter = 4096;
constexpr Duration kLockLimit = std::chrono::seconds(40);
constexpr Duration kLockPause{25};
/// A refresh token may work only once, so a cancel waits this long for what takes its place.
constexpr Duration kTimeToFinish = std::chrono::seconds(3);
constexpr std::int64_t kEarlySeconds = 30;
constexpr std::int64_t kLongestLifeSeconds = 366L * 24 * 3600;

/// Takes a quoted string, or a word, from the start of `text`.
std::string take_value(std::string_view& text) {
  const bool is_quoted = text.starts_with('"');
  std::string value;
  std::size_t at = is_quoted ? 1 : 0;
  for (; at < text.size() && text[at] != (is_quoted ? '"' : ','); ++at) {
    if (is_quoted && text[at] == '\\' && at + 1 < text.size()) ++at;
    value += text[at];
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return value.size() > kLongestParameter ? "" : std::string(trimmed(value));
}

}  // namespace

Challenge Challenge::of(const HttpHeaders& headers) {
  Form parameters;
  for (const auto& [name, value] : headers) {
    if (name != "www-authenticate") continue;
    for (std::string_view rest = value; rest.contains('=');) {
      const auto before = trimmed(rest.substr(0, rest.find('=')));
      rest = trimmed(rest.substr(rest.find('=') + 1));
      parameters.try_emplace(lowered(before.substr(before.find_last_of(" ,") + 1)),
                             take_value(rest));
    }
  }
  return {parameters["error"], parameters["scope"], parameters["resource_metadata"]};
}

std::string scope_union(std::string_view first, std::string_view second) {
  std::vector<std::string> words;
  for (const auto scope : {first, second}) {
    for (const auto word : split(scope, ' ')) {
      if (!word.empty() && !std::ranges::contains(words, word)) words.emplace_back(word);
    }
  }
  return joined(words, " ");
}

void Login::describe(Fields<Login>& fields) {
  fields.optional("issuer", &Login::issuer);
  fields.optional("tokenEndpoint", &Login::token_endpoint);
  fields.optional("revocationEndpoint", &Login::revocation_endpoint);
  fields.optional("authMethod", &Login::auth_method);
  fields.optional("clientId", &Login::client_id);
  fields.optional("clientSecret", &Login::client_secret);
  fields.optional("resource", &Login::resource);
  fields.optional("scope", &Login::scope);
  fields.optional("accessToken", &Login::access_token);
  fields.optional("refreshToken", &Login::refresh_token);
  fields.optional("renewAt", &Login::renew_at);
  fields.optional("wantedScope", &Login::wanted_scope);
  fields.optional("metadataUrl", &Login::metadata_url);
}

// No variable can have this name, so no `${…}` can ask for it.
Tokens::Tokens(Services& services, const Url& server)
    : services_(services), key_("mcp-" + sha256(server.text()).substr(0, 32)) {
  take_stored();
}

void Tokens::adopt(Login login) {
  login_ = std::move(login);
  for (const auto* secret : {&login_.access_token, &login_.refresh_token, &login_.client_secret})
    services_.credentials.conceal(*secret);
}

void Tokens::take_stored() {
  const auto stored = parse_json(services_.credentials.get(key_).value_or("{}")).value_or(Json());
  Login login;
  adopt(Codec<Login>::read(stored, login, UnknownKeys::ignore) ? std::move(login) : Login());
}

Task<Result<File>> Tokens::lock(Stop stop) {
  const auto path = services_.home / "mcp/locks" / key_;
  auto file = co_await offload([&]() -> Result<File> {
    auto opened = make_private_folders(path.parent_path()).and_then([&] {
      return File::open(path, O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
    });
    if (opened) return std::move(*opened);
    return fail("STORAGE", "{} cannot be made: {}.", path.string(), errno_text(opened.error()));
  });
  const Deadline deadline(kLockLimit, stop);
  while (file && ::flock(file->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (!co_await sleep(kLockPause, deadline.stop()))
      co_return fail(kAborted, "Another rein is still renewing its login. Try again.");
  }
  if (const auto read = co_await services_.credentials.update({}); !read)
    co_return fail(read.error());
  take_stored();
  co_return file;
}

Task<Result<>> Tokens::save(Login login) {
  adopt(std::move(login));
  return services_.credentials.update({{key_, json_text(to_json(login_))}});
}

Task<std::string> Tokens::current(Stop stop) {
  if (login_.renew_at != 0 && services_.clock.now() >= login_.renew_at)
    std::ignore = co_await replace(login_.access_token, true, std::move(stop));
  co_return login_.access_token;
}

Task<Result<std::string>> Tokens::replace(std::string refused, bool may_refresh, Stop stop) {
  const auto locked = co_await lock(stop);
  if (!locked) co_return fail(locked.error());
  if (login_.access_token != refused) co_return login_.access_token;
  if (!may_refresh || login_.refresh_token.empty()) co_return "";

  StopSource late;
  std::optional<Timer> patience;
  const StopCallback on_stop(
      stop.token(), [&] { patience.emplace(kTimeToFinish, [&] { late.request(stop.cause()); }); });
  const auto renewed = co_await obtain(
      login_, {{"grant_type", "refresh_token"}, {"refresh_token", login_.refresh_token}},
      late.stop());
  if (renewed) co_return login_.access_token;
  if (renewed.error().code == kLoginFailed) co_return "";
  co_return fail("MCP_NO_TOKEN", "Its token could not be renewed. {}", renewed.error().message);
}

Task<> Tokens::remember(Challenge challenge) {
  const auto is_news = [&] {
    return scope_union(login_.wanted_scope, challenge.scope) != login_.wanted_scope ||
           (!challenge.metadata_url.empty() && challenge.metadata_url != login_.metadata_url);
  };
  if (!is_news() || login_.wanted_scope.size() > kLongestParameter) co_return;
  const auto locked = co_await lock(services_.scope.stop());
  if (!locked) co_return;
  auto login = login_;
  login.wanted_scope = scope_union(login.wanted_scope, challenge.scope);
  if (!challenge.metadata_url.empty()) login.metadata_url = challenge.metadata_url;
  std::ignore = co_await save(std::move(login));
}

Task<Result<JsonReply>> Tokens::ask(const Login& login, std::string endpoint, Form form,
                                    Stop stop) {
  HttpRequest request{.headers = {{"Content-Type", "application/x-www-form-urlencoded"}}};
  if (login.auth_method == "client_secret_basic") {
    const auto pair = percent_encoded(login.client_id) + ':' + percent_encoded(login.client_secret);
    request.headers.emplace_back("Authorization", "Basic " + to_base64(pair));
  } else {
    form["client_id"] = login.client_id;
    if (login.auth_method == "client_secret_post") form["client_secret"] = login.client_secret;
  }
  request.body = form_text(form);
  const auto url = Url::parse(endpoint);
  if (!url) co_return fail(kLoginFailed, "The stored login is damaged. Log in again.");
  co_return co_await fetch_json(services_.http, *url, std::move(request), std::move(stop));
}

Task<Result<>> Tokens::obtain(Login login, Form grant, Stop stop) {
  grant["resource"] = login.resource;
  const auto reply = co_await ask(login, login.token_endpoint, std::move(grant), std::move(stop));
  if (!reply) co_return fail(reply.error());
  const auto text = [&](const char* key) { return text_of(member(reply->body, key)); };
  if (!is_success(reply->status) || !may_be_key(text("access_token"))) {
    const bool may_pass = reply->status >= 500 || reply->status == 429;
    co_return fail(may_pass ? kTransport : kLoginFailed, "{} gave no token ({}).", login.issuer,
                   reply->complaint());
  }
  login.access_token = text("access_token");
  if (may_be_key(text("refresh_token"))) login.refresh_token = text("refresh_token");
  const auto life = std::min(
      kLongestLifeSeconds, from_json<std::int64_t>(member(reply->body, "expires_in")).value_or(0));
  const auto seconds = std::max(life - kEarlySeconds, life / 2);
  login.renew_at =
      life > 0 && !login.refresh_token.empty() ? services_.clock.now() + (seconds * 1000) : 0;
  co_return co_await save(std::move(login));
}

Task<Result<>> Tokens::forget(Stop stop) {
  const auto locked = co_await lock(stop);
  if (!locked) co_return fail(locked.error());
  const auto login = std::exchange(login_, {});
  const auto removed = co_await services_.credentials.update({{key_, std::nullopt}});
  for (const auto& token : {login.refresh_token, login.access_token}) {
    if (!token.empty() && !login.revocation_endpoint.empty())
      std::ignore = co_await ask(login, login.revocation_endpoint, {{"token", token}}, stop);
  }
  co_return removed;
}

}  // namespace rein::mcp
