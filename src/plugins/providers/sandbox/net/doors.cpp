#include "plugins/providers/sandbox/net/doors.hpp"

#include "plugins/providers/sandbox/git/calls.hpp"
#include "plugins/providers/sandbox/worker/protocol.hpp"

namespace rein {

void Doors::open_on_host() {
  auto listener = new_socket(AF_INET);
  if (listen_at(listener, Address::loopback(0))) proxy_port_ = Address::of(listener).port();
  tasks_.spawn(serve_connections(std::move(listener),
                                 std::bind_front(&Doors::serve_proxy_client, this), stop_));
}

Task<Result<>> Doors::open_inside(Worker& worker) {
  if (proxy_port_ == 0) {
    auto opened = co_await listen_inside(worker, Address::loopback(kProxyPortInside),
                                         std::bind_front(&Doors::serve_proxy_client, this));
    if (opened)
      opened = co_await listen_inside(worker, Address::abstract(kBrokerSocket),
                                      std::bind_front(&GitBroker::serve, &broker_));
    if (!opened) co_return opened;
    proxy_port_ = kProxyPortInside;
  }
  for (const auto port : gate_.forwarded_ports()) {
    if (!forwarded_.insert(port).second) continue;
    const auto opened = co_await listen_inside(worker, Address::loopback(port),
                                               std::bind_front(&Gate::forward, &gate_, port));
    if (!opened) gate_.note_refusal({"localhost", port}, "A program in the sandbox has that port.");
  }
  co_return {};
}

Task<Result<>> Doors::listen_inside(Worker& worker, Address address,
                                    std::function<Task<>(Socket&, Stop)> serve) {
  auto socket = co_await worker.open_socket(address.storage.ss_family);
  if (!socket) co_return fail(socket.error());
  if (const auto listening = listen_at(*socket, address); !listening) {
    co_return fail(kSandboxFailed, "A socket in the sandbox could not be opened: {}.",
                   errno_text(listening.error()));
  }
  tasks_.spawn(serve_connections(std::move(*socket), std::move(serve), stop_));
  co_return {};
}

}  // namespace rein
