#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include "base/paths.hpp"
#include "seams/agents.hpp"
#include "seams/fs.hpp"
#include "seams/subprocess.hpp"
#include "session/audit_events.hpp"

namespace rein {

enum class SandboxMode : std::uint8_t { read_only, workspace_write, full_access };
constexpr auto names_of(SandboxMode /*unused*/) {
  return std::array{"read-only", "workspace-write", "danger-full-access"};
}

/// The parameters by which a call asks to run outside the sandbox. A tool only declares them; the
/// sandbox reads them before the call runs.
struct Escalation {
  std::optional<SandboxMode> sandbox_permissions;
  std::string justification;

  template <class T>
  static void describe_in(Fields<T>& fields) {
    fields.template optional<std::optional<SandboxMode>>(
        "sandbox_permissions", &T::sandbox_permissions,
        "Ask the user to lift the sandbox for this call.");
    fields.template optional<std::string>("justification", &T::justification, "Why.");
  }
};

/// Collects paths, from the working folder, that the agent may read and not change.
struct ProtectedPaths {
  Agent& agent;
  std::vector<std::string> all;
};
inline constexpr Emit<ProtectedPaths> kProtectedPaths{"sandbox/protected-paths"};

/// Whether what the agent has running in the background is to outlive rein. A listener sets it.
inline constexpr Emit<bool> kKeepsServices{"sandbox/keeps-services"};

/// The agent has used its right to reach hosts, through `Sandbox::connect`.
inline constexpr Emit<Agent> kToolConnected{"sandbox/connected"};

/// Where commands that work in that folder keep their caches.
inline std::filesystem::path cache_folder(const std::filesystem::path& home,
                                          const std::string& cwd) {
  return home / "cache" / folder_key(cwd);
}

/// A sandbox with an agent's rights, and with no process, port or temporary file of that agent's.
class FreshSandbox {
 public:
  virtual ~FreshSandbox() = default;
  virtual Actor actor() const = 0;
  /// Ends all that runs in it. The owner must await it.
  virtual Task<> close() = 0;
};

/// Confines what acts for the model.
class Sandbox {
 public:
  static constexpr std::string_view kService = "sandbox";
  virtual ~Sandbox() = default;

  /// For the providers of those seams. Until one of them asks, the sandbox does nothing.
  virtual std::unique_ptr<Fs> make_fs() = 0;
  virtual std::unique_ptr<Subprocess> make_subprocess() = 0;

  virtual std::unique_ptr<FreshSandbox> open_fresh(Agent& agent) = 0;

  /// What holds for the agent now.
  virtual SandboxMode mode_of(Agent& agent) const = 0;
  /// Where it may write and connect, in lines of text. Empty if nothing confines it.
  virtual std::string rights_text(Agent& agent) const = 0;

  /// Gets the agent the least right that it lacks for this path or host, by asking. Succeeds with
  /// words for the model.
  virtual Task<Result<std::string>> request_path(Agent& agent, std::string path, std::string reason,
                                                 Stop stop) = 0;
  virtual Task<Result<std::string>> request_host(Agent& agent, std::string host, std::string reason,
                                                 Stop stop) = 0;

  /// Connects to HOST:PORT if a command of the agent could, for a request that rein makes for it.
  /// The user is shown `reason` if they are asked. The error is worded for the model.
  virtual Task<Result<File>> connect(Agent& agent, std::string reason, std::string authority,
                                     bool is_tls, Stop stop) = 0;
  /// The same, for `HttpRequest::connect`.
  auto connector(Agent& agent, std::string reason) {
    return std::bind_front(&Sandbox::connect, this, std::ref(agent), std::move(reason));
  }

  /// Starts a sandbox for that folder, and says in lines of text what it enforces. The error says
  /// the same for one that an agent could not use.
  virtual Task<Result<std::string>> diagnose(std::string folder) = 0;
};

/// For what acts outside the sandbox, which therefore cannot hold it to that.
inline bool may_only_read(Agent& agent) {
  const auto* sandbox = agent.scope().find<Sandbox>();
  return sandbox ? sandbox->mode_of(agent) == SandboxMode::read_only : is_read_only(agent);
}

}  // namespace rein
