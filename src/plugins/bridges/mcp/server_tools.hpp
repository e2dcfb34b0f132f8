#pragma once

#include "plugins/bridges/mcp/server.hpp"
#include "seams/tools.hpp"

namespace rein::mcp {

/// A server's catalog as tools. Each is made when it is first looked at.
class ServerTools final : public ToolGroup {
 public:
  ServerTools(Services& services, Server& server) : services_(services), server_(server) {}

  const std::string& prefix() const override { return server_.definition().prefix; }
  std::span<const std::string> names() const override;
  std::shared_ptr<Tool> find(std::string_view name) override;
  std::string_view obstacle() const override;
  Task<Result<>> settle(Stop stop) override;
  std::string_view guidance() const override;

 private:
  Services& services_;
  Server& server_;
  std::shared_ptr<const Catalog> made_from_;
  std::map<std::string, std::shared_ptr<Tool>, std::less<>> made_;
};

}  // namespace rein::mcp
