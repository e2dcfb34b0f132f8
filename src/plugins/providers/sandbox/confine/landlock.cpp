#include "plugins/providers/sandbox/confine/landlock.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "base/paths.hpp"
#include "io/child_process.hpp"
#include "plugins/providers/sandbox/worker/protocol.hpp"

namespace rein {
namespace {

// From linux/landlock.h, which is newer than the headers that we build against.
constexpr long kCreateRuleset = 444;
constexpr long kAddRule = 445;
constexpr long kRestrictSelf = 446;
constexpr int kPathRule = 1;
constexpr int kPortRule = 2;

constexpr std::uint64_t kExecute = 1U << 0U;
constexpr std::uint64_t kWriteFile = 1U << 1U;
constexpr std::uint64_t kReadFile = 1U << 2U;
constexpr std::uint64_t kReadFolder = 1U << 3U;
constexpr std::uint64_t kMakeDevices = (1U << 6U) | (1U << 11U);
constexpr std::uint64_t kReparent = 1U << 13U;
constexpr std::uint64_t kTruncate = 1U << 14U;
constexpr std::uint64_t kReachSocket = 1U << 16U;
constexpr std::uint64_t kAllOfVersion3 = (1U << 15U) - 1;
constexpr std::uint64_t kForFiles = kExecute | kWriteFile | kReadFile | kTruncate;
constexpr std::uint64_t kConnectTcp = 1U << 1U;
constexpr std::uint64_t kScopeSignals = 1U << 1U;

/// Before 3, `truncate` is not confined. 4 brought TCP, 6 signals, and 9 sockets with a path.
constexpr int kOldestForFiles = 3;
constexpr int kOldestForTcp = 4;
constexpr int kOldestForSignals = 6;
constexpr int kOldestForSockets = 9;

struct RulesetAttributes {
  std::uint64_t files = 0;
  std::uint64_t network = 0;
  std::uint64_t scoped = 0;
};

struct [[gnu::packed]] PathRule {
  std::uint64_t allowed;
  std::int32_t descriptor;
};

struct PortRule {
  std::uint64_t allowed;
  std::uint64_t port;
};

File make_ruleset(RulesetAttributes attributes) {
  return File(static_cast<int>(::syscall(kCreateRuleset, &attributes, sizeof attributes, 0)));
}

void allow(const File& ruleset, const std::string& path, std::uint64_t rights) {
  const auto file = File::open(path, O_PATH | O_NOFOLLOW);
  struct stat status{};
  if (!file || ::fstat(file->descriptor(), &status) != 0 || S_ISLNK(status.st_mode)) return;
  if (!S_ISDIR(status.st_mode)) rights &= kForFiles | kReachSocket;
  const PathRule rule{rights, file->descriptor()};
  ::syscall(kAddRule, ruleset.descriptor(), kPathRule, &rule, 0);
}

/// Landlock can only allow, so a folder with something hidden in it is allowed entry by entry.
void allow_around(const File& ruleset, const std::string& path, std::uint64_t rights,
                  const std::vector<std::string>& hidden) {
  if (std::ranges::contains(hidden, path)) return;
  std::error_code error;
  if (std::filesystem::is_symlink(path, error)) return;
  if (std::ranges::none_of(hidden, [&](const auto& each) { return is_within(each, path); })) {
    allow(ruleset, path, rights);
    return;
  }
  for (const auto& entry : entries_of(path)) allow_around(ruleset, entry, rights, hidden);
}

void allow_files(const File& ruleset, const WorkerSpec& spec) {
  constexpr auto kRead = kExecute | kReadFile;
  auto hidden = spec.hidden;
  hidden.insert(hidden.end(), {"/dev", "/run", "/tmp"});
  allow(ruleset, "/", kReadFolder);
  allow_around(ruleset, "/", kRead, hidden);
  for (const auto* device : {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"})
    allow(ruleset, device, kForFiles);
  for (const auto& path : spec.readable) allow_around(ruleset, path, kRead, spec.hidden);
  for (const auto& path : spec.writable)
    allow_around(ruleset, path, kAllOfVersion3 & ~kMakeDevices, spec.hidden);
  allow(ruleset, spec.tmp, kAllOfVersion3 & ~kMakeDevices);
}

/// A socket that was made in this domain needs no rule. These are for those of the session's other
/// workers, which Landlock cannot tell from the host's.
void allow_sockets(const File& ruleset, const WorkerSpec& spec) {
  // Any ruleset for files forbids moving them between folders, unless it says otherwise.
  allow(ruleset, "/", kReparent);
  allow(ruleset, "/tmp", kReachSocket);
  for (const auto& path : spec.writable) allow(ruleset, path, kReachSocket);
}

/// Keeps only what root has under full enforcement.
void drop_capabilities() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> sets{};
  ::syscall(SYS_capget, &header, sets.data());
  const auto kept = sets[0].effective & (CAP_TO_MASK(CAP_CHOWN) | CAP_TO_MASK(CAP_DAC_OVERRIDE) |
                                         CAP_TO_MASK(CAP_FOWNER));
  sets = {{{.effective = kept, .permitted = kept}}};
  ::syscall(SYS_capset, &header, sets.data());
}

}  // namespace

int landlock_version() {
  return static_cast<int>(std::max(0L, ::syscall(kCreateRuleset, nullptr, 0, 1)));
}

bool landlock_guards_sockets() { return landlock_version() >= kOldestForSockets; }

Result<> apply_landlock(const WorkerSpec& spec) {
  const int version = landlock_version();
  const bool is_partial = spec.enforcement == Enforcement::partial;
  RulesetAttributes handled{.scoped = version >= kOldestForSignals ? kScopeSignals : 0};
  if (!is_partial && handled.scoped == 0) return {};
  if (is_partial) {
    if (version < (spec.proxy_port != 0 ? kOldestForTcp : kOldestForFiles)) {
      return fail(kSandboxFailed,
                  "this kernel has Landlock {}, and it takes Linux 6.2, or 6.7 with --allow-net",
                  version);
    }
    handled.files = kAllOfVersion3;
    handled.network = version >= kOldestForTcp ? kConnectTcp : 0;
  }
  const bool guards_sockets = !is_partial && !spec.allows_nesting && landlock_guards_sockets();
  if (guards_sockets) handled.files = kReachSocket | kReparent;
  const auto ruleset = make_ruleset(handled);
  if (guards_sockets) allow_sockets(ruleset, spec);
  if (is_partial) {
    allow_files(ruleset, spec);
    const PortRule proxy{kConnectTcp, static_cast<std::uint64_t>(spec.proxy_port)};
    if (spec.proxy_port != 0) ::syscall(kAddRule, ruleset.descriptor(), kPortRule, &proxy, 0);
    drop_capabilities();
  }
  if (::syscall(kRestrictSelf, ruleset.descriptor(), 0) != 0)
    return fail(kSandboxFailed, "Landlock: {}", errno_text(errno));
  // Under full enforcement the worker is process 1, which no command can signal. Here each command
  // needs a domain of its own for that, at the price of not reaching the others either.
  if (is_partial && handled.scoped != 0) {
    auto own_domain = make_ruleset({.files = kReparent, .scoped = kScopeSignals});
    allow(own_domain, "/", kReparent);
    ChildProcess::confine_children(std::move(own_domain));
  }
  return {};
}

}  // namespace rein
