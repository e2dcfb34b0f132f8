#pragma once

#include <functional>

#include "io/json_rpc.hpp"
#include "io/sse.hpp"
#include "plugins/bridges/mcp/oauth/tokens.hpp"
#include "plugins/bridges/mcp/wire/web.hpp"

namespace rein::mcp {

/// The server wants a token that rein does not have.
inline constexpr std::string_view kNeedsLogin = "MCP_NEEDS_LOGIN";

/// A server's address, and what proves to it who is asking.
class Endpoint {
 public:
  /// `tokens` is null to go without a login. It is not used if `headers` authorise.
  Endpoint(Http& http, Url url, HttpHeaders headers, Tokens* tokens);

  const Url& url() const { return url_; }
  /// What the server said with its last refusal.
  const std::optional<Challenge>& challenge() const { return challenge_; }

  /// `to` has the server's origin. A token that is refused is renewed, and the request sent again.
  Task<Result<Response>> send(Url to, HttpRequest request, Stop stop);

 private:
  Task<Error> refusal(int status, Challenge challenge);

  Http& http_;
  Url url_;
  HttpHeaders headers_;
  bool has_own_key_;
  Tokens* tokens_;
  std::optional<Challenge> challenge_;
};

HttpRequest post_of(std::string message, HttpHeaders headers = {});
bool is_event_stream(const HttpResponse& response);
/// For a status that is no success, with the start of the body.
std::unexpected<Error> status_error(int status, std::string_view body);

/// Calls `take` for each event, until it returns false or the stream ends. It pauses while `peer`
/// has much to send.
Task<Result<>> read_events(HttpResponse& response, SseParser& parser, RpcPeer& peer,
                           std::function<bool(const SseParser::Event&)> take, Stop stop);

}  // namespace rein::mcp
