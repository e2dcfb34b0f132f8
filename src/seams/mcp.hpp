// The seam by which front ends manage MCP servers. An *entry* is what `.mcp.json` has for one.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "base/fields.hpp"

namespace rein {

struct McpServerState {
  std::string name;
  /// The file that names it.
  std::string source;
  /// Its command or its address, with no variable filled in.
  std::string target;
  /// "connected", "starting", "not started", "not trusted", "disabled", "needs login" or "failed".
  std::string state;
  /// Unset until it has been asked for them once.
  std::optional<std::size_t> tools;
  std::string problem;

  static void describe(Fields<McpServerState>& fields) {
    fields.required("name", &McpServerState::name);
    fields.required("source", &McpServerState::source);
    fields.required("target", &McpServerState::target);
    fields.required("state", &McpServerState::state);
    fields.optional("tools", &McpServerState::tools);
    fields.optional("problem", &McpServerState::problem);
  }
};

struct McpReport {
  std::vector<McpServerState> servers;
  /// Of files that could not be used.
  std::vector<std::string> problems;

  /// For people.
  std::string text() const;
};

/// The user's part in an OAuth login.
struct McpBrowser {
  /// Has them open that address.
  std::function<void(const std::string&)> open;
  /// Waits for the address at which their browser ended up, if it cannot reach this machine.
  /// Empty if none will come.
  std::function<Task<std::string>(Stop)> pasted;
};

class McpServers {
 public:
  static constexpr std::string_view kService = "mcp";
  virtual ~McpServers() = default;

  /// Gives an open session, and its subagents, these entries by name until it closes. They count
  /// as the user's own and hide others of their names. No variable in them is filled in.
  virtual Task<Result<>> attach(std::string session_id, JsonObject entries) = 0;

  /// Those that an agent in `folder` would have. `checks` connects to each that needs no sandbox.
  virtual Task<McpReport> list(std::string folder, bool checks, Stop stop) = 0;

  // These change the user's file, or that of a `project` folder, and return its path.
  virtual Task<Result<std::string>> add(std::string name, Json entry, std::string project) = 0;
  virtual Task<Result<std::string>> remove(std::string name, std::string project) = 0;

  virtual Task<Result<>> log_in(std::string folder, std::string name, McpBrowser browser,
                                Stop stop) = 0;
  /// False if there was no login.
  virtual Task<Result<bool>> log_out(std::string folder, std::string name, Stop stop) = 0;
};

}  // namespace rein
