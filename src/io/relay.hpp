#pragma once

#include <cstdint>

#include "io/socket.hpp"

namespace rein {

/// Copies both ways until both have ended, or either fails.
Task<> relay(Socket& one, Socket& other, Stop stop);

/// Connects to a port of this network namespace's loopback, on IPv4 or else IPv6, and relays.
Task<> relay_to_loopback(std::uint16_t port, Socket& client, Stop stop);

}  // namespace rein
