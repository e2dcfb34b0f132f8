#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "async/clock.hpp"
#include "io/child_process.hpp"
#include "io/process_family.hpp"
#include "kernel/tree.hpp"
#include "plugins/providers/sandbox/confine/landlock.hpp"
#include "plugins/providers/sandbox/confine/seccomp.hpp"
#include "plugins/providers/sandbox/worker/entry.hpp"
#include "plugins/providers/sandbox/worker/server.hpp"
#include "plugins/providers/sandbox/worker/watchdog.hpp"

namespace rein {
namespace {

/// Before any thread is made, since Landlock and seccomp bind only the caller and what it starts.
Result<> confine_self(const WorkerSpec& spec) {
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  // They become plain write errors.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(number, [](int) {});
  for (const int descriptor : {kChannel, kSideChannel, kSessionLock})
    ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  if (spec.enforcement == Enforcement::none) return {};

  // When memory runs out, the kernel should take what the agent started before the user's programs.
  if (const auto score = File::open("/proc/self/oom_score_adj", O_WRONLY))
    std::ignore = score->write("500");
  if (spec.enforcement == Enforcement::full) {
    // It counts threads, and stops a fork bomb sooner than the watchdog can. Root is exempt.
    const auto most = static_cast<rlim_t>(spec.caps.processes) * 8;
    const rlimit limit{most, most};
    ::setrlimit(RLIMIT_NPROC, &limit);
  }
  // Then no command can trace this process, or take its channel through /proc.
  ::prctl(PR_SET_DUMPABLE, 0);
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return apply_landlock(spec).and_then([&] { return apply_seccomp(spec); });
}

/// By the clock, since a handler for SIGCHLD would hold up the end of every command.
Task<> reap_orphans(Stop stop) {
  while (co_await sleep(Duration(200), stop)) ChildProcess::reap_adopted();
}

Task<> outlast_services() {
  StopSource ended;
  const SignalWatch signals({SIGTERM}, [&](int) { ended.request({.kind = StopCause::kUser}); });
  const ProcessFamily ours{.has_all_descendants = true};
  while (!(co_await members_of(ours)).empty() &&
         co_await sleep(std::chrono::seconds(1), ended.stop())) {
  }
}

Task<> serve(WorkerSpec spec, std::span<const Plugin> catalog) {
  Tree tree(Scope::root([](std::string_view, const Error&) {}));
  const std::vector<Row> rows{{.id = "fs", .name = "fs-local"},
                              {.id = "subprocess", .name = "subprocess-local"}};
  if (const auto mounted = tree.mount(rows, catalog); !mounted) give_up(mounted.error().message);
  const auto scope = tree.level().attach("server");
  auto& server =
      scope->own<WorkerServer>(*scope, *scope->require<Fs>(), *scope->require<Subprocess>());
  scope->spawn(reap_orphans(scope->stop()));
  if (spec.enforcement != Enforcement::none) {
    scope->spawn(
        watch_caps(spec.caps, std::bind_front(&WorkerServer::notify, &server), scope->stop()));
  }

  const bool was_dismissed = co_await server.serve();
  if (spec.keeps_services && !was_dismissed) co_await outlast_services();
  co_await end_family({.has_all_descendants = true});
  co_await tree.close();
}

}  // namespace

void run_worker(const char* spec, std::span<const Plugin> catalog) {
  auto parsed = parse_spec(spec);
  if (const auto confined = confine_self(parsed); !confined) give_up(confined.error().message);
  EventLoop loop;
  loop.run(serve(std::move(parsed), catalog));
  ::_exit(0);
}

}  // namespace rein
