#include "io/socket.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>

#include "async/clock.hpp"
#include "async/task_group.hpp"
#include "io/descriptor_passing.hpp"

namespace rein {
namespace {

constexpr std::size_t kReadSize = 128U << 10U;
constexpr std::size_t kMostConnections = 256;

template <class T>
Address address_of(const T& typed, std::size_t size = sizeof(T)) {
  Address address{.size = static_cast<socklen_t>(size)};
  std::memcpy(&address.storage, &typed, size);
  return address;
}

struct Serving {
  Task<> serve_one(std::unique_ptr<Socket> client) {
    co_await serve(*client, stop);
    --open;
    ended.notify();
  }

  std::function<Task<>(Socket&, Stop)> serve;
  Stop stop;
  std::size_t open = 0;
  Condition ended;
};

}  // namespace

Address Address::loopback(std::uint16_t port) {
  return address_of(sockaddr_in{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}});
}

Address Address::loopback6(std::uint16_t port) {
  return address_of(sockaddr_in6{
      .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback});
}

Address Address::abstract(std::string_view name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  return address_of(address, offsetof(sockaddr_un, sun_path) + 1 +
                                 name.copy(&address.sun_path[1], sizeof address.sun_path - 1));
}

Address Address::of(const File& socket) {
  Address address{.size = sizeof address.storage};
  ::getsockname(socket.descriptor(), reinterpret_cast<sockaddr*>(&address.storage), &address.size);
  return address;
}

std::string Address::host() const {
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(get(), size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

std::uint16_t Address::port() const {
  return ntohs(reinterpret_cast<const sockaddr_in*>(&storage)->sin_port);  // IPv6 has it there too.
}

Result<std::vector<Address>> resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    return fail("DNS", "{} could not be looked up: {}.", host,
                std::string_view(::gai_strerror(error)));
  }
  std::vector<Address> addresses;
  for (const auto* each = found; each; each = each->ai_next)
    addresses.push_back(address_of(*each->ai_addr, each->ai_addrlen));
  ::freeaddrinfo(found);
  return addresses;
}

File new_socket(int family) {
  return File(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

SystemResult<> listen_at(const File& socket, const Address& address) {
  const int yes = 1;
  ::setsockopt(socket.descriptor(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  return checked(::bind(socket.descriptor(), address.get(), address.size)).and_then([&] {
    return checked(::listen(socket.descriptor(), SOMAXCONN));
  });
}

Socket::Socket(File file)
    : file_(std::move(file)), watch_(file_.descriptor(), [this](Readiness readiness) {
        ready_.at(std::to_underlying(readiness)).notify();
      }) {
  const int yes = 1;
  ::fcntl(file_.descriptor(), F_SETFL, O_NONBLOCK);
  ::setsockopt(file_.descriptor(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
}

Task<bool> Socket::wait(Readiness readiness, Stop stop) {
  watch_.arm(readiness);
  co_await ready_.at(std::to_underlying(readiness)).wait(stop);
  co_return !stop.requested();
}

Task<SystemResult<std::unique_ptr<Socket>>> Socket::connect(Address address, Stop stop) {
  auto file = new_socket(address.storage.ss_family);
  const int descriptor = file.descriptor();
  if (!file || (::connect(descriptor, address.get(), address.size) != 0 && errno != EINPROGRESS))
    co_return std::unexpected(errno);
  auto socket = std::make_unique<Socket>(std::move(file));
  if (!co_await socket->wait(Readiness::writable, std::move(stop)))
    co_return std::unexpected(ECANCELED);
  int error = 0;
  socklen_t size = sizeof error;
  ::getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) co_return std::unexpected(error);
  co_return socket;
}

Task<SystemResult<std::string>> Socket::read(Stop stop) {
  static thread_local std::array<char, kReadSize> buffer;
  while (co_await wait(Readiness::readable, stop)) {
    const auto count = ::recv(file_.descriptor(), buffer.data(), buffer.size(), 0);
    if (count >= 0) co_return std::string(buffer.data(), static_cast<std::size_t>(count));
    if (errno != EAGAIN) co_return std::unexpected(errno);
  }
  co_return std::unexpected(ECANCELED);
}

Task<SystemResult<>> Socket::write(std::string_view bytes, Stop stop) {
  while (!bytes.empty()) {
    const auto count = ::send(file_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EAGAIN) {
      co_return std::unexpected(errno);
    } else if (!co_await wait(Readiness::writable, stop)) {
      co_return std::unexpected(ECANCELED);
    }
  }
  co_return {};
}

Task<SystemResult<std::unique_ptr<Socket>>> Socket::accept(Stop stop) {
  while (co_await wait(Readiness::readable, stop)) {
    File client(::accept4(file_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
    if (client) co_return std::make_unique<Socket>(std::move(client));
    if (errno != EAGAIN) co_return std::unexpected(errno);
  }
  co_return std::unexpected(ECANCELED);
}

Task<File> Socket::read_descriptor(Stop stop) {
  co_return co_await wait(Readiness::readable, std::move(stop))
      ? receive_descriptor(file_.descriptor())
      : File();
}

File Socket::duplicate() const { return File(::fcntl(file_.descriptor(), F_DUPFD_CLOEXEC, 0)); }

void Socket::end_writing() const { ::shutdown(file_.descriptor(), SHUT_WR); }

Task<> serve_connections(File listener, std::function<Task<>(Socket&, Stop)> serve, Stop stop) {
  Socket socket(std::move(listener));
  Serving serving{std::move(serve), stop};
  TaskGroup clients;
  while (!stop.requested()) {
    co_await serving.ended.until([&] { return serving.open < kMostConnections; }, stop);
    if (auto client = co_await socket.accept(stop)) {
      ++serving.open;
      clients.spawn(serving.serve_one(std::move(*client)));
    } else {
      co_await sleep(Duration(50), stop);  // Out of descriptors, for now.
    }
  }
  co_await clients.drain();
}

}  // namespace rein
