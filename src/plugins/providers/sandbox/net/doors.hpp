#pragma once

#include <cstdint>
#include <functional>
#include <set>

#include "plugins/providers/sandbox/git/broker.hpp"
#include "plugins/providers/sandbox/net/gate.hpp"
#include "plugins/providers/sandbox/worker/client.hpp"

namespace rein {

/// The listeners by which one session's commands reach the parent: the proxy, the git broker and
/// forwarded ports. Each is served in `tasks` until `stop`, so the owner must drain those.
class Doors {
 public:
  /// In the sandbox's own network, and above the range from which the kernel picks ports.
  static constexpr std::uint16_t kProxyPortInside = 63128;

  Doors(Gate& gate, GitBroker& broker, Http& http, TaskGroup& tasks, Stop stop)
      : gate_(gate), broker_(broker), http_(http), tasks_(tasks), stop_(std::move(stop)) {}

  /// Opens those that are missing in the worker's network. They outlast that worker.
  Task<Result<>> open_inside(Worker& worker);
  /// For a sandbox with no network of its own: only the proxy, on this machine's loopback.
  void open_on_host();

  /// 0 until the proxy listens.
  std::uint16_t proxy_port() const { return proxy_port_; }

 private:
  Task<Result<>> listen_inside(Worker& worker, Address address,
                               std::function<Task<>(Socket&, Stop)> serve);
  Task<> serve_proxy_client(Socket& client, Stop stop) {
    return serve_proxy(gate_, http_, client, std::move(stop));
  }

  Gate& gate_;
  GitBroker& broker_;
  Http& http_;
  TaskGroup& tasks_;
  Stop stop_;
  std::uint16_t proxy_port_ = 0;
  std::set<std::uint16_t> forwarded_;
};

}  // namespace rein
