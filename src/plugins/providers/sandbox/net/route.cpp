#include "plugins/providers/sandbox/net/route.hpp"

#include "async/clock.hpp"
#include "async/offload.hpp"
#include "base/text.hpp"
#include "plugins/providers/sandbox/net/proxy_request.hpp"
#include "plugins/providers/sandbox/net/upstream.hpp"

namespace rein {
namespace {

constexpr Duration kConnectLimit = std::chrono::seconds(10);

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

/// Only an address that is written out allows itself: "*" does not.
bool is_allowed(HostPolicy& policy, const Host& host, bool by_wildcard) {
  return std::ranges::any_of(policy.allowed_hosts(), [&](const Host& pattern) {
    return pattern.matches(host) && (by_wildcard || pattern.name == host.name);
  });
}

Result<> check_addresses(HostPolicy& policy, const Host& host,
                         const std::vector<Address>& addresses) {
  for (const auto& address : addresses) {
    if (!is_private_address(address.host()) ||
        is_allowed(policy, {address.host(), host.port}, false) ||
        (host.is_localhost() && is_allowed(policy, host, false)))
      continue;
    return fail(kRefused, "It is at the private address {}, which has to be allowed itself.",
                address.host());
  }
  return {};
}

/// Another proxy would take a request for any host, so the client's bytes reach it only inside a
/// tunnel. Returns what came through the tunnel with its opening.
Task<Result<std::string>> open_tunnel(Socket& proxy, Host host, std::string authorization,
                                      Stop stop) {
  std::ignore = co_await proxy.write(
      formatted("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", host.text(), authorization), stop);
  const auto answer = co_await read_head(proxy, stop);
  if (answer.starts_with("HTTP/1.1 200") || answer.starts_with("HTTP/1.0 200"))
    co_return answer.substr(answer.find("\r\n\r\n") + 4);
  co_return fail("PROXY", "This machine's own proxy answered: {}",
                 answer.substr(0, answer.find('\r')));
}

}  // namespace

Task<Result<Reached>> reach(HostPolicy* policy, Destination destination, Stop stop) {
  const auto& host = destination.host;
  if (policy && !is_allowed(*policy, host, true) &&
      !co_await policy->ask_for(host, destination.reason, stop))
    co_return fail(kRefused, "It is not an allowed host.");

  const auto upstream = upstream_for(host, destination.is_tls);
  auto addresses = co_await addresses_of(host);
  // Behind a proxy, it may be that only the proxy can look names up.
  if (!addresses && !upstream) co_return fail(addresses.error());
  if (policy && addresses) {
    if (const auto allowed = check_addresses(*policy, host, *addresses); !allowed)
      co_return fail(allowed.error());
  }
  if (upstream) addresses = co_await addresses_of(upstream->host);
  if (!addresses) co_return fail(addresses.error());
  auto server = co_await connect_any(std::move(*addresses), stop);
  if (!server) co_return fail(server.error());

  auto early = upstream ? co_await open_tunnel(**server, host, upstream->authorization, stop) : "";
  if (!early) co_return fail(early.error());
  if (policy) policy->note_connection(host);
  co_return Reached{std::move(*server), std::move(*early)};
}

}  // namespace rein
