#include "plugins/bridges/mcp/wire/transport.hpp"

#include "base/quantities.hpp"
#include "base/utf8.hpp"

namespace rein::mcp {

std::optional<Json> parse_message(std::string_view text) {
  boost::system::error_code error;
  auto message = boost::json::parse(
      valid_utf8(std::string(text)), error, {},
      {.max_depth = kMaxJsonDepth, .allow_invalid_utf16 = true, .allow_infinity_and_nan = true});
  return error ? std::nullopt : std::optional(std::move(message));
}

RpcOptions with_mcp_cancel(RpcOptions handlers) {
  handlers.cancel_method = "notifications/cancelled";
  handlers.longest_line = kLargestMessage;
  if (!handlers.on_noise) handlers.on_noise = [](std::string_view) {};
  return handlers;
}

Task<Answer> call_through(RpcPeer& peer, Request request, Stop stop) {
  auto result = co_await peer.call(std::move(request.method), std::move(request.params), stop);
  if (!result && result.error().code == RpcError::kClosed && peer.is_closed())
    co_return fail(kBroken, "{}", result.error().message);
  if (!result && stop.requested()) co_return cancelled();
  co_return Answer(std::in_place, std::move(result));
}

std::unexpected<Error> cancelled() { return fail(kAborted, "The request was cancelled."); }

std::unexpected<Error> too_large() {
  return fail("MCP_TOO_LARGE", "It sent a message of more than {}. Ask it for less.",
              size_text(kLargestMessage));
}

}  // namespace rein::mcp
