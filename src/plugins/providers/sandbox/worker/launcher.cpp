#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#include "base/text.hpp"
#include "io/child_process.hpp"
#include "io/descriptor_passing.hpp"
#include "io/frame_channel.hpp"
#include "io/runtime_files.hpp"
#include "plugins/providers/sandbox/confine/mounts.hpp"
#include "plugins/providers/sandbox/worker/entry.hpp"
#include "plugins/providers/sandbox/worker/protocol.hpp"

namespace rein {
namespace {

void require(const SystemResult<>& done, std::string_view what) {
  if (!done) give_up(formatted("{}: {}", what, errno_text(done.error())));
}

SystemResult<> put(const char* path, std::string_view text) {
  return File::open(path, O_WRONLY).and_then([&](const File& file) { return file.write(text); });
}

void hand_over(const char* name) {
  require(File::open(name, O_RDONLY).and_then([](const File& file) {
    return send_descriptor(kSideChannel, file.descriptor());
  }),
          "a namespace could not be kept");
}

/// A network with nothing but loopback. Only root can make one without a user namespace around it.
void make_namespaces() {
  const auto user = formatted("{0} {0} 1", ::geteuid());
  const auto group = formatted("{0} {0} 1", ::getegid());
  const bool needs_user = ::unshare(CLONE_NEWNET) != 0;
  if (needs_user) {
    require(checked(::unshare(CLONE_NEWUSER | CLONE_NEWNET))
                .and_then([] { return put("/proc/self/setgroups", "deny"); })
                .and_then([&] { return put("/proc/self/uid_map", user); })
                .and_then([&] { return put("/proc/self/gid_map", group); }),
            "a user namespace could not be made");
  }
  ifreq loopback{.ifr_ifrn = {.ifrn_name = "lo"},
                 .ifr_ifru = {.ifru_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING}};
  require(checked(::ioctl(new_socket(AF_INET).descriptor(), SIOCSIFFLAGS, &loopback)),
          "the sandbox's network could not be set up");
  std::ignore = put("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
  hand_over("/proc/self/ns/net");
  if (needs_user) hand_over("/proc/self/ns/user");
}

void join_namespaces(int count) {
  for (int descriptor = kFirstNamespace + count - 1; descriptor >= kFirstNamespace; --descriptor) {
    require(checked(::setns(File(descriptor).descriptor(), 0)),
            "the session's network could not be joined");
  }
}

std::vector<std::string> bubblewrap_command(const WorkerSpec& spec) {
  std::vector<std::string> command{runtime_file("bwrap"),
                                   "--unshare-pid",
                                   "--unshare-ipc",
                                   "--as-pid-1",
                                   "--chdir",
                                   "/",
                                   "--cap-drop",
                                   "ALL"};
  if (::geteuid() == 0) {
    // Root can still change the files of a workspace that is somebody else's.
    for (const auto* right : {"CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_FOWNER"})
      command.insert(command.end(), {"--cap-add", right});
  }
  command.append_range(mount_options(spec));
  command.emplace_back("--");
  return command;
}

}  // namespace

void give_up(std::string_view cause) {
  std::ignore = File(kChannel).write(
      FrameChannel::encode(error_frame(0, {std::string(kSandboxFailed), std::string(cause)}), 0));
  ::_exit(1);
}

WorkerSpec parse_spec(const char* spec) {
  return from_json<WorkerSpec>(parse_raw_json(spec).value_or(Json())).value();
}

void launch_worker(const char* spec) {
  const auto parsed = parse_spec(spec);
  std::vector<std::string> command;
  if (parsed.enforcement == Enforcement::full) {
    parsed.namespaces == 0 ? make_namespaces() : join_namespaces(parsed.namespaces);
    command = bubblewrap_command(parsed);
  }
  command.insert(command.end(), {own_executable(), kWorkerCommand, spec});
  const auto argv = c_strings(command);
  ::execvp(argv.front(), argv.data());
  give_up(formatted("{} could not be run: {}", command.front(), errno_text(errno)));
}

}  // namespace rein
