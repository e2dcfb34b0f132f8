#include "plugins/providers/subprocess_local/keeper.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "async/event_loop.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "io/process_family.hpp"

namespace rein {
namespace {

constexpr int kCouldNotStart = 127;
constexpr int kSignalBase = 128;

/// The program's exit code, or that of a process which SIGTERM has ended.
int await_end(pid_t program, const sigset_t& signals) {
  while (TEMP_FAILURE_RETRY(::sigwaitinfo(&signals, nullptr)) == SIGCHLD) {
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == program)
        return WIFEXITED(status) ? WEXITSTATUS(status) : kSignalBase + WTERMSIG(status);
    }
  }
  return kSignalBase + SIGTERM;
}

}  // namespace

void run_keeper(char** argv) {
  sigset_t signals;
  sigset_t before;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  ::sigaddset(&signals, SIGTERM);
  ::sigprocmask(SIG_BLOCK, &signals, &before);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  const pid_t program = ::fork();
  if (program <= 0) {
    ::sigprocmask(SIG_SETMASK, &before, nullptr);
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (program == 0) ::execv(argv[0], argv);
    std::ignore = File(STDERR_FILENO)
                      .write(formatted("{} could not be started: {}.\n", std::string_view(argv[0]),
                                       errno_text(errno)));
    ::_exit(kCouldNotStart);
  }
  // Held here, they would keep each side from seeing that the other has closed them.
  if (const int nothing = ::open("/dev/null", O_RDWR); nothing >= 0) {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(nothing, stream);
  }
  const int code = await_end(program, signals);
  if (::waitpid(-1, nullptr, WNOHANG) >= 0)
    EventLoop().run(end_family({.has_all_descendants = true}));
  ::_exit(code);
}

}  // namespace rein
