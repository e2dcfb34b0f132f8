#include "plugins/providers/sandbox/net/gate.hpp"

#include "base/text.hpp"
#include "io/relay.hpp"

namespace rein {
namespace {

std::string refusal_text(const Host& host, const std::string& reason) {
  return formatted(
      "The connection to {} was refused. {} If the task needs it, ask with request_access.",
      host.text(), reason);
}

}  // namespace

std::vector<Host> Gate::allowed_hosts() {
  auto hosts = services_.settings.hosts;
  for (const auto& entry : tenant_.granted(Right::host)) hosts.append_range(host_patterns(entry));
  return hosts;
}

Task<bool> Gate::ask_for(Host host, std::string reason, Stop stop) {
  // A package manager opens many connections at once, and one answer serves them all.
  if (!co_await answered_.until([this] { return !is_asking_; }, stop) ||
      turned_down_.contains(host.text()))
    co_return false;
  is_asking_ = true;
  const bool agreed = co_await tenant_.agrees_to(
      {.right = Right::host, .target = host.text(), .reason = std::move(reason)}, stop);
  if (!agreed && !stop.requested() && tenant_.can_be_asked()) turned_down_.insert(host.text());
  is_asking_ = false;
  answered_.notify();
  co_return agreed;
}

void Gate::note_connection(const Host& host) {
  if (reached_.insert(host.text()).second)
    tenant_.record(AccessDecided{true, "network", host.text(), "It is an allowed host."});
}

void Gate::note_refusal(const Host& host, std::string reason) {
  auto note = refusal_text(host, reason);
  tenant_.refuse("network", host.text(), std::move(reason), std::move(note));
}

Task<Result<Reached>> Gate::connect(Destination destination, Stop stop) {
  const auto host = destination.host;
  auto reached = co_await reach(this, std::move(destination), stop);
  if (reached || reached.error().code != kRefused || stop.requested()) co_return reached;
  tenant_.refuse("network", host.text(), reached.error().message);
  co_return fail(
      kDenied, "{}{}", refusal_text(host, reached.error().message),
      std::string_view(
          host.is_localhost()
              ? " That is the user's machine: only commands reach a server that a command started."
              : ""));
}

const Loan* Gate::loan_for(const ProxyRequest& request) {
  const auto& loans = services_.settings.loans;
  const auto found =
      std::ranges::find_if(loans, [&](const Loan& loan) { return loan.covers(request); });
  return found == loans.end() ? nullptr : &*found;
}

Task<Result<std::string>> Gate::borrow(const Loan& loan, const ProxyRequest& request) {
  if (!is_private_) co_return fail(kDenied, "Credentials are added only under full enforcement.");
  auto secret = services_.credentials.get(loan.name);
  auto* agent = tenant_.agent();
  if (!secret || !agent || Duration(services_.clock.now() - began_) >= loan.lasts) {
    co_return fail(kDenied, "The credential {} has expired.", loan.name);
  }
  const auto lease = agent->scope().lease(agent);
  tenant_.record(
      CredentialUsed{loan.name, formatted("{} {}{}", request.method, loan.origin(),
                                          request.path.substr(0, request.path.find('?')))});
  co_return (co_await agent->session().sync()).transform([&] { return std::move(*secret); });
}

std::set<std::uint16_t> Gate::forwarded_ports() {
  std::set<std::uint16_t> ports;
  for (const auto& host : allowed_hosts()) {
    if (host.is_localhost()) ports.insert(host.port);
  }
  return ports;
}

Task<> Gate::forward(std::uint16_t port, Socket& client, Stop stop) {
  const Host host{"localhost", port};
  if (!forwarded_ports().contains(port)) co_return note_refusal(host, "It is no longer allowed.");
  note_connection(host);
  co_await relay_to_loopback(port, client, std::move(stop));
}

}  // namespace rein
