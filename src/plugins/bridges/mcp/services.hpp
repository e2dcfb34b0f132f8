#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "async/clock.hpp"
#include "io/http.hpp"
#include "seams/approvals.hpp"
#include "seams/credentials.hpp"
#include "seams/subprocess.hpp"

namespace rein::mcp {

struct Settings {
  std::map<std::string, Json> servers;
  std::vector<std::string> unconfined;
  Duration start_timeout = std::chrono::minutes(1);
  Duration call_timeout = std::chrono::minutes(5);
  Duration longest_call = std::chrono::hours(1);

  static void describe(Fields<Settings>& fields) {
    fields.optional("servers", &Settings::servers, "Servers by name, as in mcp.json.");
    fields.optional("unconfined", &Settings::unconfined,
                    "A project's servers that run on the host and get keys: FOLDER:NAME, or NAME "
                    "in any trusted project.");
    fields.optional("startTimeout", &Settings::start_timeout,
                    "How long a server may take to start and list its tools.");
    fields.optional("callTimeout", &Settings::call_timeout,
                    "How long a call may go on with no word of progress.");
    fields.optional("longestCall", &Settings::longest_call, "How long it may go on at all.");
  }
};

/// What every part of the plugin works with.
struct Services {
  Scope& scope;
  Settings settings;
  std::filesystem::path home;
  Http& http;
  Credentials& credentials;
  HostPrograms& host;
  Subprocess& subprocess;
  Approvals& approvals;
  Clock& clock;
};

}  // namespace rein::mcp
