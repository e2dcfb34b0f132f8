#include "io/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <set>
#include "io/descriptor.hpp"

namespace rein {
namespace {

// The oldest C library that we build against has no names for these. All architectures share them.
constexpr long kPidfdOpen = 434;
constexpr long kCloseRange = 436;
constexpr long kLandlockRestrictSelf = 446;

/// A script that logs through `tee` exits before its last lines have come through.
constexpr Duration kLinger{100};
constexpr int kSignalBase = 128;
constexpr int kCouldNotStart = 127;

struct PipeEnds {
  File read;
  File write;
};

/// The end that stays here does not block.
SystemResult<PipeEnds> make_pipe(Readiness ours) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return std::unexpected(errno);
  ::fcntl(ends[ours == Readiness::readable ? 0 : 1], F_SETFL, O_NONBLOCK);
  return PipeEnds{File(ends[0]), File(ends[1])};
}

File& child_ruleset() {
  static File ruleset;
  return ruleset;
}

/// The children that some `ChildProcess` will reap.
std::set<pid_t>& our_children() {
  static std::set<pid_t> children;
  return children;
}

struct Launch {
  const char* program;
  const char* cwd;
  char* const* argv;
  char* const* environment;
  /// Each becomes the descriptor of its position.
  std::vector<int> descriptors;
  bool dies_with_us;
  int ruleset;
  volatile int error = 0;
};

/// Runs in the parent's memory until it execs, so it makes system calls and nothing else.
[[noreturn]] void become_child(Launch& launch) {
  ::setsid();
  if (launch.dies_with_us) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const bool is_confined =
      launch.ruleset < 0 || ::syscall(kLandlockRestrictSelf, launch.ruleset, 0) == 0;
  // First out of the way, since one may have the number that another is to get.
  const auto count = static_cast<int>(launch.descriptors.size());
  for (int& descriptor : launch.descriptors) {
    if (descriptor < count) descriptor = ::fcntl(descriptor, F_DUPFD_CLOEXEC, count);
  }
  int target = 0;
  for (const int descriptor : launch.descriptors) ::dup2(descriptor, target++);
  ::syscall(kCloseRange, target, ~0U, 0);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  if (is_confined && ::chdir(launch.cwd) == 0)
    ::execve(launch.program, launch.argv, launch.environment);
  launch.error = errno;
  ::_exit(kCouldNotStart);
}

/// `vfork` costs the same however large this process is, and `posix_spawn` cannot ask for a signal
/// at the parent's death.
[[gnu::noinline]] pid_t start(Launch& launch) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid =
      ::vfork();  // NOLINT(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions)
  if (pid == 0) become_child(launch);  // NOLINT(clang-analyzer-unix.Vfork)
  if (pid < 0) launch.error = errno;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return pid;
}

}  // namespace

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& each : strings) pointers.push_back(const_cast<char*>(each.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

void ChildProcess::confine_children(File ruleset) { child_ruleset() = std::move(ruleset); }

void ChildProcess::reap_adopted() {
  for (;;) {
    siginfo_t info{};
    ::waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == 0 || our_children().contains(info.si_pid)) return;
    ::waitpid(info.si_pid, nullptr, 0);
  }
}

ChildProcess::ChildProcess(Key /*key*/, pid_t pid) : pid_(pid) { our_children().insert(pid); }

SystemResult<std::unique_ptr<ChildProcess>> ChildProcess::spawn(const SpawnOptions& options) {
  auto input = options.has_input ? make_pipe(Readiness::writable)
                                 : File::open("/dev/null", O_RDONLY).transform([](File file) {
                                     return PipeEnds{.read = std::move(file)};
                                   });
  if (!input) return std::unexpected(input.error());
  auto out = make_pipe(Readiness::readable);
  if (!out) return std::unexpected(out.error());
  auto err = options.merge_output ? PipeEnds{} : make_pipe(Readiness::readable);
  if (!err) return std::unexpected(err.error());

  const auto argv = c_strings(options.argv);
  auto environment = options.inherited;
  environment.append_range(c_strings(options.environment));
  Launch launch{.program = options.program.c_str(),
                .cwd = options.cwd.c_str(),
                .argv = argv.data(),
                .environment = const_cast<char* const*>(environment.data()),
                .descriptors = {input->read.descriptor(), out->write.descriptor(),
                                (err->write ? err->write : out->write).descriptor()},
                .dies_with_us = options.dies_with_us,
                .ruleset = child_ruleset().descriptor()};
  launch.descriptors.append_range(options.descriptors);
  const pid_t pid = start(launch);
  auto child = pid > 0 ? std::make_unique<ChildProcess>(Key{}, pid) : nullptr;
  if (const int error = launch.error) return std::unexpected(error);

  File exit(static_cast<int>(::syscall(kPidfdOpen, pid, 0)));
  if (!exit) return std::unexpected(errno);
  child->input_ = std::move(input->write);
  child->watch(child->exit_, std::move(exit));
  child->watch(child->pipes_[0], std::move(out->read));
  if (err->read) child->watch(child->pipes_[1], std::move(err->read));
  return child;
}

ChildProcess::~ChildProcess() {
  if (is_released_) return;
  if (!exit_code_) ::kill(-pid_, SIGKILL);
  reap();
}

void ChildProcess::watch(Pipe& pipe, File file) {
  pipe.file = std::move(file);
  pipe.watch.emplace(pipe.file.descriptor(), [this](Readiness) { changed_.notify(); });
}

void ChildProcess::check_exit() {
  if (exit_code_) return;
  siginfo_t info{};
  ::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT);
  if (info.si_pid == 0) return;
  exit_code_ = info.si_status + (info.si_code == CLD_EXITED ? 0 : kSignalBase);
  exit_.watch.reset();
  if (pipes_[0].file || pipes_[1].file) linger_.emplace(kLinger, [this] { stop_listening(); });
}

void ChildProcess::stop_listening() {
  is_listening_ = false;
  for (auto& pipe : pipes_) {
    int waiting = 0;
    if (pipe.file) ::ioctl(pipe.file.descriptor(), FIONREAD, &waiting);
    pipe.left = waiting;
  }
  changed_.notify();
}

std::string_view ChildProcess::read_now(Pipe& pipe) {
  const auto wanted = std::min(buffer_.size(), pipe.left.value_or(buffer_.size()));
  if (!pipe.file || wanted == 0) return {};
  const auto count = ::read(pipe.file.descriptor(), buffer_.data(), wanted);
  if (count == 0) {
    pipe.watch.reset();
    pipe.file = {};
  }
  if (count <= 0) return {};
  if (pipe.left) *pipe.left -= static_cast<std::size_t>(count);
  return {buffer_.data(), static_cast<std::size_t>(count)};
}

Task<std::optional<ChildProcess::Output>> ChildProcess::read(Stop stop) {
  for (;;) {
    if (exit_code_ && !pipes_[0].file && !pipes_[1].file) co_return std::nullopt;
    // Waiting first, even with output there, keeps a flood from starving the loop.
    if (is_listening_) {
      for (auto* pipe : {&exit_, &pipes_.front(), &pipes_.back()}) {
        if (pipe->watch) pipe->watch->arm(Readiness::readable);
      }
      co_await changed_.wait(exit_code_ ? Stop() : stop);
      check_exit();
    }
    if (!exit_code_ && stop.requested()) co_return std::nullopt;
    // Stderr comes first: it is the one that a steady stdout could keep waiting.
    if (const auto bytes = read_now(pipes_[1]); !bytes.empty()) co_return Output{true, bytes};
    if (const auto bytes = read_now(pipes_[0]); !bytes.empty()) co_return Output{false, bytes};
    if (!is_listening_) co_return std::nullopt;
  }
}

Task<bool> ChildProcess::write(std::string bytes, Stop stop) {
  for (std::string_view rest = bytes; !rest.empty();) {
    const auto count = TEMP_FAILURE_RETRY(::write(input_.descriptor(), rest.data(), rest.size()));
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EAGAIN ||
               !co_await wait_until(input_.descriptor(), Readiness::writable, stop)) {
      co_return false;
    }
  }
  co_return true;
}

bool ChildProcess::reap() {
  if (!std::exchange(is_reaped_, true)) {
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
    our_children().erase(pid_);
  }
  return ::kill(-pid_, 0) == 0;
}

std::vector<File> ChildProcess::take_open_pipes() {
  std::vector<File> open;
  for (auto& pipe : pipes_) {
    pipe.watch.reset();
    pollfd state{.fd = pipe.file.descriptor()};
    if (pipe.file && ::poll(&state, 1, 0) == 0) open.push_back(std::move(pipe.file));
  }
  return open;
}

}  // namespace rein
