#include "plugins/providers/sandbox/advice.hpp"

#include "base/text.hpp"
#include "io/runtime_files.hpp"
#include "plugins/providers/sandbox/confine/landlock.hpp"

namespace rein {

std::string what_is_enforced(Enforcement enforcement, bool allows_nesting) {
  if (enforcement == Enforcement::none)
    return "Sandbox: off. Commands and file tools have all your rights.";
  const auto landlock =
      landlock_version() > 0 ? formatted("Landlock {}", landlock_version()) : "no Landlock";
  if (enforcement == Enforcement::partial)
    return formatted("Sandbox: partial (seccomp, {}).\n{}", landlock, what_lapses());
  const std::string_view sockets =
      !allows_nesting && landlock_guards_sockets()
          ? "out of reach, except in the writable folders. Commands cannot mount (see allowNesting)"
          : "hidden, except in the writable folders, or from a command that began before one was "
            "opened";
  return formatted(
      "Sandbox: full (namespaces through bubblewrap, seccomp, {}).\nThe host's sockets: {}.",
      landlock, sockets);
}

std::string what_lapses() {
  return formatted(
      "Under partial enforcement, secrets stay unreadable and other files unwritable, but:\n"
      "  - git's hooks, config and objects, the project's .rein, and readOnly paths can be "
      "changed;\n"
      "  - modes and times of files outside the workspace can be changed, and hidden files' names "
      "seen;\n"
      "  - your other processes can be seen{};\n"
      "  - with --allow-net, the proxy's port number is reachable on any host;\n"
      "  - commands cannot listen on a port or use /tmp (they get $TMPDIR), /dev/shm or a "
      "terminal;\n"
      "  - a folder that holds a hidden path takes no new files, and no credential is added.",
      landlock_version() < 6 ? " and signalled" : "");
}

std::string why_not_full(std::string_view cause) {
  return formatted(
      "The full sandbox cannot be set up here ({}). To get it:\n"
      "  - on Ubuntu 24.04 and later, install the AppArmor profile:\n"
      "      sed 's|@REIN@|{}|' {} | sudo tee /etc/apparmor.d/rein && sudo apparmor_parser -r "
      "/etc/apparmor.d/rein\n"
      "  - in Docker, add --security-opt seccomp=unconfined --security-opt apparmor=unconfined "
      "--security-opt systempaths=unconfined\n"
      "  - elsewhere, set the sysctl user.max_user_namespaces above 0.",
      cause, own_executable(), runtime_file("apparmor-profile"));
}

}  // namespace rein
