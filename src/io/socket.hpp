#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "async/condition.hpp"
#include "async/event_loop.hpp"
#include "base/file.hpp"

namespace rein {

struct Address {
  sockaddr_storage storage{};
  socklen_t size = 0;

  static Address loopback(std::uint16_t port);
  static Address loopback6(std::uint16_t port);
  /// A name in the abstract namespace of Unix sockets.
  static Address abstract(std::string_view name);
  static Address of(const File& socket);

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  /// Of an IP address.
  std::string host() const;
  std::uint16_t port() const;
};

/// Blocks.
Result<std::vector<Address>> resolve(const std::string& host, std::uint16_t port);

/// A stream socket that does not block.
File new_socket(int family);
SystemResult<> listen_at(const File& socket, const Address& address);

/// A socket on the loop. One task may read while another writes. A stop is `ECANCELED`.
class Socket {
 public:
  explicit Socket(File file);
  Socket(Socket&&) = delete;

  static Task<SystemResult<std::unique_ptr<Socket>>> connect(Address address, Stop stop);

  /// Empty at the end of the stream.
  Task<SystemResult<std::string>> read(Stop stop);
  Task<SystemResult<>> write(std::string_view bytes, Stop stop);
  Task<SystemResult<std::unique_ptr<Socket>>> accept(Stop stop);
  /// Not open if none came.
  Task<File> read_descriptor(Stop stop);
  void end_writing() const;
  /// For a library that is to take the connection over.
  File duplicate() const;

 private:
  Task<bool> wait(Readiness readiness, Stop stop);

  File file_;
  std::array<Condition, 2> ready_;
  DescriptorWatch watch_;
};

/// Calls `serve` for each connection, with at most 256 at once, and returns when all have ended.
Task<> serve_connections(File listener, std::function<Task<>(Socket&, Stop)> serve, Stop stop);

}  // namespace rein
