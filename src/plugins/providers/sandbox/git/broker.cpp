#include "plugins/providers/sandbox/git/broker.hpp"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include <bit>
#include <cerrno>
#include <climits>

#include "async/offload.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "io/descriptor.hpp"
#include "plugins/providers/sandbox/git/repository.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

// From linux/seccomp.h of Linux 5.9, as seccomp_unotify(2) describes it.
struct Notification {
  std::uint64_t id;
  std::uint32_t pid;
  std::uint32_t flags;
  seccomp_data data;
};

struct Response {
  std::uint64_t id;
  std::int64_t value;
  std::int32_t error;
  std::uint32_t flags;
};

struct AddDescriptor {
  std::uint64_t id;
  std::uint32_t flags;
  std::uint32_t source;
  std::uint32_t target;
  std::uint32_t target_flags;
};

constexpr auto kReceive = _IOWR('!', 0, Notification);
constexpr auto kRespond = _IOWR('!', 1, Response);
constexpr auto kAddDescriptor = _IOW('!', 3, AddDescriptor);
constexpr std::uint32_t kLetKernelDoIt = 1;
// From Linux 6.6, caller and broker hand one CPU back and forth, in place of waking another.
constexpr auto kSetFlags = _IOW('!', 4, std::uint64_t);
constexpr std::uint64_t kWakeOnSameCpu = 1;

/// A repository, and the folder in it of a rebase that was written to.
using Rebases = std::set<std::pair<fs::path, fs::path>>;

/// One reported call. Its process waits until it is answered.
class Call {
 public:
  Call(int listener, const Notification& notification, Rebases& rebases)
      : listener_(listener), notification_(notification), rebases_(rebases) {}

  /// Returns what was refused, if anything.
  std::string answer(const std::set<std::string>& repositories) const {
    Response response{.id = notification_.id, .flags = kLetKernelDoIt};
    const auto outcome = perform(repositories);
    if (outcome) response = {.id = notification_.id, .error = -outcome->error};
    if (outcome && outcome->opened) {
      const AddDescriptor add{.id = notification_.id,
                              .source = static_cast<std::uint32_t>(outcome->opened.descriptor()),
                              .target_flags = O_CLOEXEC};
      response.value = ::ioctl(listener_, kAddDescriptor, &add);
      if (response.value < 0) response = {.id = notification_.id, .error = -errno};
    }
    ::ioctl(listener_, kRespond, &response);
    return outcome ? outcome->refused : "";
  }

 private:
  std::uint64_t argument(int index) const { return index < 0 ? 0 : notification_.data.args[index]; }

  /// Absolute, and normal by its text alone. Empty if it cannot be read.
  fs::path path_at(int folder_index, int path_index) const {
    std::array<char, PATH_MAX + 1> text{};
    const iovec ours{text.data(), PATH_MAX};
    const iovec theirs{std::bit_cast<void*>(argument(path_index)), PATH_MAX};
    if (::process_vm_readv(static_cast<pid_t>(notification_.pid), &ours, 1, &theirs, 1, 0) <= 0)
      return {};
    const int folder = folder_index < 0 ? AT_FDCWD : static_cast<int>(argument(folder_index));
    std::error_code error;
    const auto base =
        text.front() == '/'
            ? fs::path()
            : fs::read_symlink(formatted("/proc/{}/{}", notification_.pid,
                                         folder == AT_FDCWD ? "cwd" : formatted("fd/{}", folder)),
                               error);
    auto path = (base / text.data()).lexically_normal();
    return path.has_filename() ? path : path.parent_path();
  }

  /// Nothing if it is not about the inside of one repository.
  std::optional<GitOutcome> perform(const std::set<std::string>& repositories) const {
    const auto* call = std::ranges::find(kFileCalls, notification_.data.nr, &FileCall::number);
    if (call == kFileCalls.end()) return std::nullopt;
    const auto path = path_at(call->folder, call->path);
    const auto new_path = call->new_path < 0 ? path : path_at(call->new_folder, call->new_path);
    // In their order, a repository comes before those of its submodules.
    for (const auto& repository : repositories) {
      const auto is_inside = [&](const fs::path& each) {
        return each != repository && is_within(each.native(), repository);
      };
      if (!is_inside(path) || !is_inside(new_path)) continue;
      fs::path folder;
      for (const auto& part : new_path.lexically_relative(repository)) {
        folder /= part;
        if (lowered(part.native()) == "rebase-merge") rebases_.emplace(repository, folder);
      }
      return write_to_repository(
          repository,
          {call->op, path.lexically_relative(repository), new_path.lexically_relative(repository),
           static_cast<int>(argument(call->flags)), static_cast<mode_t>(argument(call->mode))});
    }
    return std::nullopt;
  }

  int listener_;
  Notification notification_;
  Rebases& rebases_;
};

struct Round {
  std::vector<std::string> refused;
  bool is_over = false;
};

/// Answers calls while they keep coming, up to a number, so that a burst costs one change of
/// thread.
Result<Round> answer_calls(int listener, const std::set<std::string>& repositories,
                           Rebases& rebases) {
  Round round;
  pollfd state{.fd = listener, .events = POLLIN};
  for (int count = 0; count < 200 && ::poll(&state, 1, 1) > 0; ++count) {
    Notification notification{};
    round.is_over = !(state.revents & POLLIN);
    if (round.is_over) break;
    if (::ioctl(listener, kReceive, &notification) != 0) {
      round.is_over = errno != ENOENT && errno != EINTR;
      break;
    }
    if (auto refused = Call(listener, notification, rebases).answer(repositories); !refused.empty())
      round.refused.push_back(std::move(refused));
  }
  return round;
}

bool is_seccomp_listener(const File& file) {
  std::error_code error;
  return fs::read_symlink(formatted("/proc/self/fd/{}", file.descriptor()), error) ==
         "anon_inode:seccomp notify";
}

}  // namespace

Task<> GitBroker::serve(Socket& shim, Stop stop) {
  const auto listener = co_await shim.read_descriptor(stop);
  if (!is_seccomp_listener(listener)) co_return;
  ::ioctl(listener.descriptor(), kSetFlags, kWakeOnSameCpu);
  Rebases rebases;
  while (!stop.requested() &&
         co_await wait_until(listener.descriptor(), Readiness::readable, stop)) {
    const auto round = co_await offload([&, repositories = repositories_] {
      return answer_calls(listener.descriptor(), repositories, rebases);
    });
    if (!round) break;
    for (const auto& refused : round->refused) on_refusal_(refused);
    if (round->is_over) break;
  }
  for (const auto& [repository, state] : rebases) {
    if (defuse_rebase(repository, state))
      on_refusal_("the exec lines of an unfinished rebase, which are now comments,");
  }
}

}  // namespace rein
