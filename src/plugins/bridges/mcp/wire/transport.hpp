// How messages get to a server and back.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "io/http.hpp"
#include "io/json_rpc.hpp"
#include "seams/subprocess.hpp"

namespace rein::mcp {

/// The connection ended, and the request may or may not have been carried out.
inline constexpr std::string_view kBroken = "MCP_DISCONNECTED";
/// The server has forgotten the session, and did not look at the request.
inline constexpr std::string_view kSessionGone = "MCP_SESSION_GONE";

inline constexpr std::size_t kLargestMessage = 64U << 20U;
/// The revision that has no `initialize`, no session and no requests from the server.
inline constexpr std::string_view kModernVersion = "2026-07-28";

struct Request {
  std::string method;
  JsonObject params;
  /// For the modern revision over HTTP.
  HttpHeaders headers;
};

/// The server's result or error, unless it gave neither.
using Answer = Result<RpcResult>;

class Transport {
 public:
  virtual ~Transport() = default;

  /// On `stop` it tells the server, and fails with `kAborted`.
  virtual Task<Answer> call(Request request, Stop stop) = 0;
  /// Ends the handshake of an older revision. No later call overtakes that.
  virtual Task<Result<>> confirm(Stop stop) = 0;
  /// The revision of the calls from here on. Empty while that is being agreed.
  virtual void use_version(std::string_view /*version*/) {}

  virtual bool is_open() const = 0;
  /// Fails the calls under way. The owner must await it.
  virtual Task<> close() = 0;
};

class Endpoint;
using RunProgram = std::function<Task<Result<Exit>>(Command, OutputSink, Stop)>;

// Of `handlers`, these use `on_request` and `on_notification`.
std::unique_ptr<Transport> open_stdio(RunProgram run, Command command, RpcOptions handlers);
std::unique_ptr<Transport> open_streamable_http(Endpoint& endpoint, RpcOptions handlers);
/// The transport of 2024, with one stream for all that the server says.
std::unique_ptr<Transport> open_http_with_sse(Endpoint& endpoint, RpcOptions handlers);

// What the transports share.

/// Also takes what servers write by mistake: bytes that are not UTF-8, half a surrogate pair, NaN.
std::optional<Json> parse_message(std::string_view text);
RpcOptions with_mcp_cancel(RpcOptions handlers);
Task<Answer> call_through(RpcPeer& peer, Request request, Stop stop);
std::unexpected<Error> cancelled();
std::unexpected<Error> too_large();

/// Is requested as soon as either is.
class EitherStop {
 public:
  EitherStop(const Stop& first, const Stop& second)
      : source_(first),
        link_(second.token(), [this, second] { source_.request(second.cause()); }) {}

  Stop stop() const { return source_.stop(); }

 private:
  StopSource source_;
  StopCallback link_;
};

}  // namespace rein::mcp
