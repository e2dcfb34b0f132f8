#pragma once

#include <string>
#include <vector>

#include "plugins/providers/sandbox/net/loan.hpp"

namespace rein {

/// What a proxy asks of its session.
class ProxyPolicy {
 public:
  virtual ~ProxyPolicy() = default;

  virtual std::vector<Host> allowed_hosts() = 0;
  /// For a host that is not allowed: whether the user now allows it.
  virtual Task<bool> ask_for(Host host, Stop stop) = 0;
  virtual void note_connection(const Host& host) = 0;
  virtual void note_refusal(const Host& host, std::string reason) = 0;

  /// The loan that covers the request, if any.
  virtual const Loan* loan_for(const ProxyRequest& request) = 0;
  /// Its value, with the use on record. Fails once it has expired.
  virtual Task<Result<std::string>> borrow(const Loan& loan, const ProxyRequest& request) = 0;
};

/// Serves one connection from the sandbox: HTTP and CONNECT, to allowed hosts only. A name is not
/// even looked up before it is allowed, and the address that was checked is the one connected to.
Task<> serve_proxy(ProxyPolicy& policy, Http& http, Socket& client, Stop stop);

}  // namespace rein
