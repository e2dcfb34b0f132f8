#pragma once

#include <string>

#include "io/http.hpp"
#include "plugins/bridges/hooks/hook.hpp"
#include "seams/credentials.hpp"
#include "seams/sandbox.hpp"

namespace rein {

/// A response from an http hook counts as its output with the code 0.
struct HookOutput {
  int code = 0;
  std::string out;
  std::string err;
};

struct Launcher {
  /// Runs it in the agent's folder and within its own time limit. The error is a predicate, such
  /// as "took more than 30s, and was ended."
  Task<Result<HookOutput>> run(const Hook& hook, Agent& agent, std::string input, Stop stop) const;

  bool confines(const Hook& hook) const { return confines_projects && !hook.project.empty(); }

  Subprocess& subprocess;
  Sandbox& sandbox;
  Http& http;
  Credentials& credentials;
  bool confines_projects = true;
};

}  // namespace rein
