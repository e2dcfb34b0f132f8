// The one way out of a session, for its proxy and for tools that connect by themselves.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/socket.hpp"
#include "plugins/providers/sandbox/net/hosts.hpp"

namespace rein {

/// The policy does not allow it. The message is a sentence that says why.
inline constexpr std::string_view kRefused = "REFUSED";

class HostPolicy {
 public:
  virtual ~HostPolicy() = default;

  virtual std::vector<Host> allowed_hosts() = 0;
  /// For a host that is not allowed: whether the user now allows it.
  virtual Task<bool> ask_for(Host host, std::string reason, Stop stop) = 0;
  virtual void note_connection(const Host& host) = 0;
};

struct Destination {
  Host host;
  /// Whether it is for this machine's https proxy, and not its http proxy.
  bool is_tls = false;
  /// For the user, if they are asked.
  std::string reason;
};

struct Reached {
  std::unique_ptr<Socket> socket;
  /// What the server has sent already.
  std::string early;
};

/// A name is not even looked up before it is allowed, and the address that was checked is the one
/// connected to. With a null policy, any host is allowed.
Task<Result<Reached>> reach(HostPolicy* policy, Destination destination, Stop stop);

}  // namespace rein
