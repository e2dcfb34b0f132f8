#include "plugins/providers/sandbox/net/proxy.hpp"

#include "async/clock.hpp"
#include "async/offload.hpp"
#include "base/text.hpp"
#include "io/relay.hpp"
#include "plugins/providers/sandbox/net/upstream.hpp"

namespace rein {
namespace {

using namespace std::chrono_literals;

constexpr Duration kHeadLimit = 60s;
constexpr Duration kConnectLimit = 10s;
constexpr std::string_view kRefused = "REFUSED";

Task<Result<std::vector<Address>>> addresses_of(Host host) {
  co_return co_await offload([&] { return resolve(host.name, host.port); });
}

Task<Result<std::unique_ptr<Socket>>> connect_any(std::vector<Address> addresses, Stop stop) {
  int error = 0;
  for (const auto& address : addresses) {
    auto socket = co_await Socket::connect(address, Deadline(kConnectLimit, stop).stop());
    if (socket) co_return std::move(*socket);
    error = socket.error() == ECANCELED ? ETIMEDOUT : socket.error();
  }
  co_return fail("PROXY", "The connection failed: {}.", errno_text(error));
}

class Connection {
 public:
  Connection(ProxyPolicy& policy, Http& http, Socket& client, Stop stop)
      : policy_(policy), http_(http), client_(client), stop_(std::move(stop)) {}

  Task<> serve() {
    const auto request =
        ProxyRequest::parse(co_await read_head(client_, Deadline(kHeadLimit, stop_).stop()));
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

  /// Only an address that is written out allows itself: "*" does not.
  bool is_allowed(const Host& host, bool by_wildcard) {
    return std::ranges::any_of(policy_.allowed_hosts(), [&](const Host& pattern) {
      return pattern.matches(host) && (by_wildcard || pattern.name == host.name);
    });
  }

  Task<Result<>> pass_on(ProxyRequest request) {
    if (const auto* loan = policy_.loan_for(request)) {
      auto secret = co_await policy_.borrow(*loan, request);
      if (!secret) co_return fail(kRefused, "{}", secret.error().message);
      co_return co_await send_with_loan(http_, *loan, std::move(*secret), std::move(request),
                                        client_, stop_);
    }
    const auto& host = request.host;
    if (!is_allowed(host, true) && !co_await policy_.ask_for(host, stop_))
      co_return fail(kRefused, "It is not an allowed host.");

    const auto upstream = upstream_for(host, request.path.empty());
    auto addresses = co_await addresses_of(host);
    // Behind a proxy, it may be that only the proxy can look names up.
    if (!addresses && !upstream) co_return fail(addresses.error());
    for (const auto& address : addresses.value_or(std::vector<Address>())) {
      if (!is_private_address(address.host()) || is_allowed({address.host(), host.port}, false) ||
          (host.is_localhost() && is_allowed(host, false)))
        continue;
      co_return fail(kRefused, "It is at the private address {}, which has to be allowed itself.",
                     address.host());
    }
    if (upstream) addresses = co_await addresses_of(upstream->host);
    if (!addresses) co_return fail(addresses.error());
    const auto server = co_await connect_any(std::move(*addresses), stop_);
    if (!server) co_return fail(server.error());

    const auto early =
        upstream ? co_await open_tunnel(**server, host, upstream->authorization) : "";
    if (!early) co_return fail(early.error());

    policy_.note_connection(host);
    const bool is_tunnel = request.path.empty();
    std::ignore =
        co_await client_.write((is_tunnel ? "HTTP/1.1 200 Connected\r\n\r\n" : "") + *early, stop_);
    if (co_await (*server)->write((is_tunnel ? "" : request.forwarded_head()) + request.rest,
                                  stop_)) {
      co_await relay(client_, **server, stop_);
    }
    co_return {};
  }

  /// Another proxy would take a request for any host, so the client's bytes reach it only inside a
  /// tunnel. Returns what came through the tunnel with its opening.
  Task<Result<std::string>> open_tunnel(Socket& proxy, Host host, std::string authorization) {
    std::ignore = co_await proxy.write(
        formatted("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", host.text(), authorization),
        stop_);
    const auto answer = co_await read_head(proxy, Deadline(kHeadLimit, stop_).stop());
    if (answer.starts_with("HTTP/1.1 200") || answer.starts_with("HTTP/1.0 200"))
      co_return answer.substr(answer.find("\r\n\r\n") + 4);
    co_return fail("PROXY", "This machine's own proxy answered: {}",
                   answer.substr(0, answer.find('\r')));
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
