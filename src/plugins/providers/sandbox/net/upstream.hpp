#pragma once

#include <optional>
#include <string>

#include "plugins/providers/sandbox/net/hosts.hpp"

namespace rein {

/// The proxy through which this machine itself reaches the outside.
struct Upstream {
  Host host;
  /// A whole Proxy-Authorization line, or "".
  std::string authorization;
};

/// From `https_proxy` or `http_proxy`, `all_proxy` and `no_proxy`. Only an HTTP proxy counts.
std::optional<Upstream> upstream_for(const Host& target, bool is_tunnel);

}  // namespace rein
