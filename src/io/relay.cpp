#include "io/relay.hpp"

#include "async/task_group.hpp"

namespace rein {
namespace {

Task<> copy(Socket& from, Socket& to, StopSource& both) {
  for (;;) {
    const auto bytes = co_await from.read(both.stop());
    if (bytes && bytes->empty()) co_return to.end_writing();
    if (!bytes || !co_await to.write(*bytes, both.stop()))
      co_return both.request({.kind = StopCause::kDisposed});
  }
}

}  // namespace

Task<> relay(Socket& one, Socket& other, Stop stop) {
  StopSource both(stop);
  TaskGroup back;
  back.spawn(copy(other, one, both));
  co_await copy(one, other, both);
  co_await back.drain();
}

Task<> relay_to_loopback(std::uint16_t port, Socket& client, Stop stop) {
  auto server = co_await Socket::connect(Address::loopback(port), stop);
  if (!server) server = co_await Socket::connect(Address::loopback6(port), stop);
  if (server) co_await relay(client, **server, stop);
}

}  // namespace rein
