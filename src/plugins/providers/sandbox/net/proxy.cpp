#include "plugins/providers/sandbox/net/proxy.hpp"

#include "base/text.hpp"
#include "io/relay.hpp"

namespace rein {
namespace {

class Connection {
 public:
  Connection(ProxyPolicy& policy, Http& http, Socket& client, Stop stop)
      : policy_(policy), http_(http), client_(client), stop_(std::move(stop)) {}

  Task<> serve() {
    const auto request = ProxyRequest::parse(co_await read_head(client_, stop_));
    if (!request)
      co_return co_await respond("400 Bad Request", "This is a proxy for http URLs and CONNECT.");
    const auto served = co_await guarded([&] { return pass_on(*request); });
    if (served) co_return;
    const bool is_refusal = served.error().code == kRefused;
    if (is_refusal) policy_.note_refusal(request->host, served.error().message);
    co_await respond(is_refusal ? "403 Forbidden" : "502 Bad Gateway",
                     formatted("{}: {}", request->host.text(), served.error().message));
  }

 private:
  Task<> respond(const char* status, std::string text) {
    text = formatted("rein's sandbox: {}\n", text);
    std::ignore = co_await client_.write(
        formatted("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", status,
                  text.size(), text),
        stop_);
  }

  Task<Result<>> pass_on(ProxyRequest request) {
    if (const auto* loan = policy_.loan_for(request)) {
      auto secret = co_await policy_.borrow(*loan, request);
      if (!secret) co_return fail(kRefused, "{}", secret.error().message);
      co_return co_await send_with_loan(http_, *loan, std::move(*secret), std::move(request),
                                        client_, stop_);
    }
    const bool is_tunnel = request.path.empty();
    const auto server = co_await reach(
        &policy_, {request.host, is_tunnel, "A command is connecting to it."}, stop_);
    if (!server) co_return fail(server.error());
    std::ignore = co_await client_.write(
        (is_tunnel ? "HTTP/1.1 200 Connected\r\n\r\n" : "") + server->early, stop_);
    if (co_await server->socket->write((is_tunnel ? "" : request.forwarded_head()) + request.rest,
                                       stop_)) {
      co_await relay(client_, *server->socket, stop_);
    }
    co_return {};
  }

  ProxyPolicy& policy_;
  Http& http_;
  Socket& client_;
  Stop stop_;
};

}  // namespace

Task<> serve_proxy(ProxyPolicy& policy, Http& http, Socket& client, Stop stop) {
  co_await Connection(policy, http, client, std::move(stop)).serve();
}

}  // namespace rein
