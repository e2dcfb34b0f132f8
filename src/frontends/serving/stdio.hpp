// Serving JSON-RPC on the standard streams.
#pragma once

#include "frontends/serving/hub.hpp"
#include "io/json_rpc.hpp"

namespace rein {

/// What answers one client.
class Service {
 public:
  virtual ~Service() = default;

  virtual Task<RpcResult> answer(std::string method, Json params, Stop stop) = 0;
  virtual void hear(std::string_view /*method*/, const Json& /*params*/) {}
  /// Once the sessions are closed: ends when all that they did has been passed on.
  virtual Task<> drain() = 0;
};

/// `leave` ends the conversation, after the answers that are due.
using MakeService =
    std::function<std::unique_ptr<Service>(Hub& hub, RpcPeer& peer, StopSource& leave)>;

/// Until the input ends, the output breaks, a signal comes or the service leaves. Each session is
/// then closed.
Task<Result<ExitCode>> serve_stdio(const Invoked& invoked, MakeService make);

/// With the code that JSON-RPC has for it, and rein's own in "data".
std::unexpected<RpcError> rpc_error(const Error& error);

}  // namespace rein
