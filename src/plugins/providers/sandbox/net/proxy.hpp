#pragma once

#include <string>

#include "plugins/providers/sandbox/net/loan.hpp"
#include "plugins/providers/sandbox/net/route.hpp"

namespace rein {

/// What a proxy asks of its session.
class ProxyPolicy : public HostPolicy {
 public:
  virtual void note_refusal(const Host& host, std::string reason) = 0;

  /// The loan that covers the request, if any.
  virtual const Loan* loan_for(const ProxyRequest& request) = 0;
  /// Its value, with the use on record. Fails once it has expired.
  virtual Task<Result<std::string>> borrow(const Loan& loan, const ProxyRequest& request) = 0;
};

/// Serves one connection from the sandbox: HTTP and CONNECT, to allowed hosts only.
Task<> serve_proxy(ProxyPolicy& policy, Http& http, Socket& client, Stop stop);

}  // namespace rein
