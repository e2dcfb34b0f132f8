#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/environment.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "io/descriptor_passing.hpp"
#include "io/runtime_files.hpp"
#include "io/socket.hpp"
#include "plugins/providers/sandbox/confine/seccomp.hpp"
#include "plugins/providers/sandbox/git/calls.hpp"

namespace rein {
namespace {

// From linux/seccomp.h of Linux 5.0 and 5.19.
constexpr std::uint32_t kNotifyListener = 0x7FC0'0000;
constexpr unsigned kNewListener = 1U << 3U;
constexpr unsigned kWaitUndisturbed = 1U << 5U;

/// It fails for a git that another git started, which has the filter already.
void report_writes() {
  const File socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto broker = Address::abstract(kBrokerSocket);
  if (!socket || ::connect(socket.descriptor(), broker.get(), broker.size) != 0) return;
  SyscallFilter filter;
  for (const auto& call : kFileCalls) {
    if (call.op == FileOp::open) {
      filter.on_bits(call.number, static_cast<unsigned>(call.flags), O_WRONLY | O_RDWR | O_CREAT,
                     kNotifyListener);
    } else {
      filter.on(call.number, kNotifyListener);
    }
  }
  // A call that a signal restarted would otherwise be made twice.
  auto listener = filter.install(kNewListener | kWaitUndisturbed);
  if (listener < 0) listener = filter.install(kNewListener);
  if (listener >= 0)
    std::ignore =
        send_descriptor(socket.descriptor(), File(static_cast<int>(listener)).descriptor());
}

}  // namespace

void run_git_shim(char** argv) {
  report_writes();
  // Objects are never removed here, so tidying up would only add to them, at every commit.
  const auto given = environment_variable("GIT_CONFIG_PARAMETERS").transform([](const auto& text) {
    return text + ' ';
  });
  ::setenv("GIT_CONFIG_PARAMETERS",
           (given.value_or("") + "'gc.auto=0' 'maintenance.auto=false'").c_str(), 1);

  if (own_executable() == kSystemGit) ::execv(kMovedGit, argv);
  const auto folders = environment_variable("PATH").value_or("");
  for (const auto folder : split(folders, ':')) {
    const auto git = real_path(formatted("{}/git", folder));
    // The shim of a sandbox around this one is passed over too.
    if (!folder.starts_with('/') || git.ends_with("/rein") || git == own_executable()) continue;
    if (git == kSystemGit) ::execv(kMovedGit, argv);
    ::execv(formatted("{}/git", folder).c_str(), argv);
  }
  std::ignore = std::fputs("git: command not found\n", stderr);
  ::_exit(127);
}

}  // namespace rein
