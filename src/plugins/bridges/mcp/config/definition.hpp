// From the files that name servers to what may be started, and with which rights.
#pragma once

#include "plugins/bridges/mcp/config/entry.hpp"
#include "plugins/bridges/mcp/services.hpp"

namespace rein::mcp {

inline constexpr std::string_view kServersKey = "mcpServers";
inline constexpr std::string_view kUsersFile = "mcp.json";
inline constexpr std::string_view kNotTrusted = "MCP_NOT_TRUSTED";
inline constexpr std::string_view kDisabled = "MCP_DISABLED";

/// An entry as it was written, and where.
struct Written {
  std::string name;
  Json entry;
  std::string source;
  /// The folder of the project that names it. Empty for the user's own.
  std::string project;
  bool is_trusted = true;
  bool has_variables = true;

  bool operator==(const Written&) const = default;
};

struct Found {
  /// Each hides those of its name before it.
  std::vector<Written> servers;
  std::vector<std::string> problems;
};

/// The user's file, the row's settings, and the projects' files from the outermost on. Blocks.
Found find_servers(const Settings& settings, const std::filesystem::path& home,
                   const std::string& folder);

struct Definition {
  std::string name;
  /// How the names of its tools begin.
  std::string prefix;
  std::string source;
  std::string project;
  std::string target;
  /// Whether it gets no keys and, if it is a program, runs in the sandbox.
  bool is_confined = false;
  /// With its variables filled in and an absolute `cwd`, or why it cannot be used.
  Result<Entry> entry;

  /// For a confined one.
  std::string how_to_let_out() const;
};

/// Where the user's own programs run unless they name a folder. In the workspace, `npx` or
/// `python -m` would run whatever the agent had put there.
std::filesystem::path neutral_folder(const std::filesystem::path& home);

/// For an agent that works in `folder`. From here on, the keys in the entry count as secrets.
Definition define(Services& services, const Written& written, const std::string& folder);

}  // namespace rein::mcp
