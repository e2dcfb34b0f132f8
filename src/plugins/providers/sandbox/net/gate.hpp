#pragma once

#include <set>
#include <string>

#include "plugins/providers/sandbox/net/proxy.hpp"
#include "plugins/providers/sandbox/tenant.hpp"

namespace rein {

/// Which hosts one session may reach, and with which credentials.
class Gate final : public ProxyPolicy {
 public:
  Gate(SandboxServices& services, Tenant& tenant)
      : services_(services), tenant_(tenant), began_(services.clock.now()) {}

  std::vector<Host> allowed_hosts() override;
  Task<bool> ask_for(Host host, std::string reason, Stop stop) override;
  void note_connection(const Host& host) override;
  void note_refusal(const Host& host, std::string reason) override;
  const Loan* loan_for(const ProxyRequest& request) override;
  Task<Result<std::string>> borrow(const Loan& loan, const ProxyRequest& request) override;

  /// For a tool, whose own result tells of a refusal.
  Task<Result<Reached>> connect(Destination destination, Stop stop);

  /// Passes a connection to a port of the sandbox's loopback on to the same port of this machine's.
  Task<> forward(std::uint16_t port, Socket& client, Stop stop);
  /// The ports that are allowed as localhost:PORT.
  std::set<std::uint16_t> forwarded_ports();

  /// Without a network of its own, any user of the machine can reach the proxy.
  void withhold_credentials() { is_private_ = false; }

 private:
  SandboxServices& services_;
  Tenant& tenant_;
  std::int64_t began_;
  bool is_private_ = true;
  std::set<std::string> turned_down_;
  std::set<std::string> reached_;
  bool is_asking_ = false;
  Condition answered_;
};

}  // namespace rein
