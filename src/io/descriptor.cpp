#include "io/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "async/clock.hpp"
#include "async/condition.hpp"
#include "async/event_loop.hpp"

namespace rein {
namespace {

constexpr std::size_t kReadSize = 65'536;
constexpr Duration kLastChance{1000};

bool is_ready(int descriptor, Readiness readiness) {
  pollfd request{.fd = descriptor,
                 .events = readiness == Readiness::readable ? short{POLLIN} : short{POLLOUT}};
  return ::poll(&request, 1, 0) > 0;
}

}  // namespace

Task<bool> wait_until(int descriptor, Readiness readiness, Stop stop) {
  while (!is_ready(descriptor, readiness)) {
    if (stop.requested()) co_return false;
    // A copy, because the loop can watch a descriptor only once.
    const File copy(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    Condition changed;
    DescriptorWatch watch(copy.descriptor(), [&](Readiness) { changed.notify(); });
    watch.arm(readiness);
    co_await changed.wait(stop);
  }
  co_return true;
}

Task<SystemResult<std::string>> read_some(int descriptor, Stop stop) {
  co_await yield();  // An input that is always ready must not starve the loop.
  if (stop.requested() || !co_await wait_until(descriptor, Readiness::readable, stop)) {
    co_return std::unexpected(ECANCELED);
  }
  std::string bytes(kReadSize, '\0');
  const auto count = TEMP_FAILURE_RETRY(::read(descriptor, bytes.data(), bytes.size()));
  if (count < 0) co_return std::unexpected(errno);
  bytes.resize(static_cast<std::size_t>(count));
  co_return bytes;
}

Task<SystemResult<>> write_all(int descriptor, std::string bytes, Stop stop) {
  for (std::string_view rest = bytes; !rest.empty();) {
    if (!co_await wait_until(descriptor, Readiness::writable, stop)) {
      const Deadline deadline(kLastChance, {});
      if (!co_await wait_until(descriptor, Readiness::writable, deadline.stop())) {
        co_return std::unexpected(ECANCELED);
      }
    }
    // A pipe that is writable has room for this much.
    const auto piece = rest.substr(0, PIPE_BUF);
    const auto count = ::write(descriptor, piece.data(), piece.size());
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR && errno != EAGAIN) {
      co_return std::unexpected(errno);
    }
  }
  co_return {};
}

}  // namespace rein
