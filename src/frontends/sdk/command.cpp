#include "frontends/sdk/command.hpp"

#include "frontends/sdk/connection.hpp"

namespace rein {
namespace {

Task<Result<ExitCode>> print_schema(Invoked& invoked) {
  const auto hub = co_await Hub::open(invoked);
  if (!hub) co_return fail(hub.error());
  RpcPeer nobody({});
  StopSource leave;
  const auto text = json_text(sdk::Connection(**hub, nobody, leave).schema());
  co_await (*hub)->close();
  co_return done_after(co_await invoked.print(text + '\n'));
}

Task<Result<ExitCode>> serve(Invoked& invoked) {
  if (invoked.arguments.has("--schema")) return print_schema(invoked);
  return serve_stdio(invoked, [](Hub& hub, RpcPeer& peer, StopSource& leave) {
    return std::make_unique<sdk::Connection>(hub, peer, leave);
  });
}

}  // namespace

Subcommand sdk_command() {
  return {"sdk",
          "Serve programs, with JSON-RPC on stdin and stdout",
          &serve,
          Setup::server,
          {Api::kService, SessionStore::kService},
          {{"--schema", Takes::none, "", "Print the protocol's schema, and exit"}}};
}

}  // namespace rein
