// What the parent and a worker agree on.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/fields.hpp"

namespace rein {

/// The hidden commands: the first prepares the confinement, and becomes the second inside it.
inline constexpr const char* kLaunchCommand = "__launch";
inline constexpr const char* kWorkerCommand = "__worker";

// The descriptors that a worker starts with.
inline constexpr int kChannel = 3;
/// Carries descriptors, which frames on the channel refer to in order.
inline constexpr int kSideChannel = 4;
/// A lock that marks the session's folder as in use for as long as any worker lives.
inline constexpr int kSessionLock = 5;
/// The session's network namespace, and the user namespace that owns it if that is not ours.
inline constexpr int kFirstNamespace = 6;

enum class Enforcement : std::uint8_t { full, partial, none };
constexpr auto names_of(Enforcement /*unused*/) { return std::array{"full", "partial", "none"}; }

struct Caps {
  std::int64_t processes = 4096;
  /// 0 for three quarters of the machine's.
  std::int64_t memory_mb = 0;
  std::int64_t tmp_mb = 20'000;

  static void describe(Fields<Caps>& fields) {
    fields.optional("processes", &Caps::processes, "The most processes at once.").at_least(8);
    fields.optional("memoryMb", &Caps::memory_mb, "0 for three quarters of the machine's.")
        .at_least(0);
    fields.optional("tmpMb", &Caps::tmp_mb, "The most that /tmp may hold.").at_least(1);
  }
};

/// All paths are real ones.
struct WorkerSpec {
  Enforcement enforcement = Enforcement::full;
  /// How many of the session's namespaces to join. With none, the launcher makes them.
  int namespaces = 0;
  std::string tmp;
  std::vector<std::string> writable;
  /// Read-only, even if they are inside what is writable, private or hidden.
  std::vector<std::string> readable;
  std::vector<std::string> hidden;
  /// Folders in which a hidden name stays hidden even if it is made or replaced later.
  std::vector<std::string> homes;
  /// Under partial enforcement, the one TCP port that may be connected to, or 0.
  int proxy_port = 0;
  bool keeps_services = false;
  bool allows_nesting = false;
  Caps caps;

  static void describe(Fields<WorkerSpec>& fields) {
    fields.required("enforcement", &WorkerSpec::enforcement);
    fields.required("namespaces", &WorkerSpec::namespaces);
    fields.required("tmp", &WorkerSpec::tmp);
    fields.required("writable", &WorkerSpec::writable);
    fields.required("readable", &WorkerSpec::readable);
    fields.required("hidden", &WorkerSpec::hidden);
    fields.required("homes", &WorkerSpec::homes);
    fields.required("proxyPort", &WorkerSpec::proxy_port);
    fields.required("keepsServices", &WorkerSpec::keeps_services);
    fields.required("allowsNesting", &WorkerSpec::allows_nesting);
    fields.required("caps", &WorkerSpec::caps);
  }
};

}  // namespace rein
