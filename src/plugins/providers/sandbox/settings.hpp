#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "async/clock.hpp"
#include "plugins/providers/sandbox/net/loan.hpp"
#include "plugins/providers/sandbox/worker/spec.hpp"
#include "seams/approvals.hpp"
#include "seams/credentials.hpp"
#include "seams/sandbox.hpp"

namespace rein {

struct SandboxConfig {
  SandboxMode mode = SandboxMode::workspace_write;
  bool allow_partial = false;
  bool allow_nesting = true;
  std::vector<std::string> add_dirs;
  std::vector<std::string> read_only;
  std::vector<std::string> hide;
  std::vector<std::string> allow_net;
  std::vector<std::string> publish;
  std::vector<std::string> credentials;
  bool keep_services = false;
  Caps caps;
  std::vector<std::string> optional_for;

  static void describe(Fields<SandboxConfig>& fields);
};

/// A port of this machine's loopback that leads into the sandbox.
struct PublishedPort {
  File listener;
  std::uint16_t inside;
};

/// The settings as checked, with real paths in `add_dirs`.
struct SandboxSettings : SandboxConfig {
  std::vector<Host> hosts;
  std::vector<Loan> loans;
  std::vector<PublishedPort> ports;
  std::filesystem::path home;
};

/// Opens the ports to publish, so that one that is taken stops the run at its start.
Result<SandboxSettings> check_settings(SandboxConfig config, Credentials& credentials);

/// What the sandbox of every session shares.
struct SandboxServices {
  SandboxSettings settings;
  Scope& scope;
  Approvals& approvals;
  Credentials& credentials;
  Http& http;
  Clock& clock;
};

}  // namespace rein
