#include "plugins/bridges/mcp/wire/endpoint.hpp"

#include "base/utf8.hpp"
#include "plugins/bridges/mcp/wire/transport.hpp"

namespace rein::mcp {

Endpoint::Endpoint(Http& http, Url url, HttpHeaders headers, Tokens* tokens)
    : http_(http),
      url_(std::move(url)),
      headers_(std::move(headers)),
      has_own_key_(find_header(headers_, "authorization") || !url_.user.empty()),
      tokens_(has_own_key_ ? nullptr : tokens) {}

Task<Result<Response>> Endpoint::send(Url to, HttpRequest request, Stop stop) {
  for (const auto& header : headers_) {
    if (!find_header(request.headers, lowered(header.first))) request.headers.push_back(header);
  }
  auto token = tokens_ ? co_await tokens_->current(stop) : "";
  for (bool is_first = true;; is_first = false) {
    auto attempt = request;
    if (!token.empty()) attempt.headers.emplace_back("Authorization", "Bearer " + token);
    auto response = co_await send_to(http_, to, std::move(attempt), stop);
    if (!response) co_return response;
    const auto status = (*response)->status();
    if (status != 401 && status != 403) co_return response;
    auto challenge = Challenge::of((*response)->headers());
    if (status == 403 && challenge.error != "insufficient_scope") co_return response;
    // With too little scope a new token is no better, but the user may have logged in again.
    auto renewed = tokens_ && is_first ? co_await tokens_->replace(token, status == 401, stop) : "";
    if (!renewed) co_return fail(renewed.error());
    if (renewed->empty()) co_return fail(co_await refusal(status, std::move(challenge)));
    token = std::move(*renewed);
  }
}

Task<Error> Endpoint::refusal(int status, Challenge challenge) {
  challenge_ = challenge;
  if (has_own_key_) {
    co_return fail("MCP_BAD_KEY",
                   "It refused the key (HTTP {}). Check its Authorization header, or remove that "
                   "to log in with OAuth.",
                   status)
        .error();
  }
  if (tokens_) co_await tokens_->remember(std::move(challenge));
  co_return Error{std::string(kNeedsLogin),
                  status == 401 ? "It needs a login." : "This needs more than its login allows."};
}

HttpRequest post_of(std::string message, HttpHeaders headers) {
  headers.emplace_back("Content-Type", "application/json");
  headers.emplace_back("Accept", "application/json, text/event-stream");
  return {.headers = std::move(headers), .body = std::move(message)};
}

bool is_event_stream(const HttpResponse& response) {
  return is_success(response.status()) &&
         lowered(response.header("content-type").value_or("")).starts_with("text/event-stream");
}

std::unexpected<Error> status_error(int status, std::string_view body) {
  const auto words = valid_utf8(abridged_by_words(trimmed(body), 300));
  return fail(status / 100 == 4 ? kRefused : kUnwell, "It answered with HTTP {}. {}", status,
              words.empty() || words.starts_with('<') ? "Check its address and its type." : words);
}

Task<Result<>> read_events(HttpResponse& response, SseParser& parser, RpcPeer& peer,
                           std::function<bool(const SseParser::Event&)> take, Stop stop) {
  for (;;) {
    const auto bytes = co_await response.read(stop);
    if (!bytes) co_return fail(bytes.error());
    if (bytes->empty()) co_return {};
    parser.feed(*bytes);
    while (const auto event = parser.next()) {
      if (!take(*event)) co_return {};
    }
    if (parser.held() > kLargestMessage) co_return too_large();
    co_await peer.room(stop);
  }
}

}  // namespace rein::mcp
