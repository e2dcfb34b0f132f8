#include "frontends/serving/stdio.hpp"

#include <unistd.h>

#include "async/clock.hpp"
#include "io/descriptor.hpp"

namespace rein {
namespace {

/// A client that asks on and on without reading is not read from either.
constexpr std::size_t kMostUnsent = 64U << 20U;

Task<> read_input(RpcPeer& peer, Stop stop) {
  for (;;) {
    if (peer.unsent_bytes() > kMostUnsent && !co_await peer.room(stop)) co_return;
    const auto bytes = (co_await read_some(STDIN_FILENO, stop)).value_or("");
    if (bytes.empty()) break;
    peer.feed(bytes);
  }
  if (!stop.requested()) peer.feed("\n");
  // The last requests begin before their sessions close.
  co_await yield();
}

Task<> write_output(RpcPeer& peer, StopSource& leave) {
  for (;;) {
    auto lines = co_await peer.outgoing({});
    if (lines.empty() || !co_await write_all(STDOUT_FILENO, std::move(lines), leave.stop())) break;
  }
  peer.close("The client has stopped reading.");
  leave.request({.kind = StopCause::kDisposed});
}

}  // namespace

Task<Result<ExitCode>> serve_stdio(const Invoked& invoked, MakeService make) {
  const auto hub = co_await Hub::open(invoked);
  if (!hub) co_return fail(hub.error());
  if (::isatty(STDIN_FILENO))
    tell("This command is for programs: it speaks JSON-RPC here. Ctrl-D ends it.");
  StopSource leave(invoked.stops.interrupt);
  std::unique_ptr<Service> service;
  RpcPeer peer({.on_request =
                    [&](std::string method, Json params, Stop stop) {
                      return service->answer(std::move(method), std::move(params), std::move(stop));
                    },
                .on_notification = [&](std::string_view method,
                                       const Json& params) { service->hear(method, params); }});
  service = make(**hub, peer, leave);
  TaskGroup writer;
  writer.spawn(write_output(peer, leave));

  co_await read_input(peer, leave.stop());
  leave.request({.kind = StopCause::kDisposed});
  co_await (*hub)->close_sessions();
  {
    const Timer patience(std::chrono::seconds(5), [&] { peer.close("rein is closing."); });
    co_await peer.drain();
    co_await service->drain();
  }
  peer.close("rein is closing.");
  co_await writer.drain();
  service.reset();
  co_await (*hub)->close();
  co_return ExitCode::done;
}

std::unexpected<RpcError> rpc_error(const Error& error) {
  int code = RpcError::kFailed;
  if (error.code == kInvalidParams || error.code == kBadConfig) code = RpcError::kInvalidParams;
  if (error.code == kUnknownMethod) code = RpcError::kUnknownMethod;
  if (error.code == kAborted) code = RpcError::kCancelled;
  if (error.code == kUnknownSession || error.code == kSessionNotFound ||
      error.code == "SESSION_CLOSED")
    code = RpcError::kNotFound;
  return std::unexpected(RpcError::of(error, code));
}

}  // namespace rein
