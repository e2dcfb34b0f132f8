#include "seams/mcp.hpp"

#include "base/terminal_text.hpp"
#include "base/text.hpp"

namespace rein {

std::string McpReport::text() const {
  constexpr std::size_t kLongestPart = 200;
  std::string lines;
  for (const auto& server : servers) {
    lines += formatted("{}: {}{}\n  {}\n  From {}\n", inert_line(server.name, kLongestPart),
                       server.state, server.tools ? ", " + counted(*server.tools, "tool") : "",
                       inert_line(server.target, kLongestPart), server.source);
    for (const auto line : split(server.problem, '\n')) lines += formatted("  {}\n", line);
  }
  for (const auto& problem : problems) lines += problem + '\n';
  return lines.empty() ? "There are no MCP servers. Add one with: rein mcp add\n" : inert(lines);
}

}  // namespace rein
