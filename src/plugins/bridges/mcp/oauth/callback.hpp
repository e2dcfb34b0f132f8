#pragma once

#include "base/file.hpp"
#include "plugins/bridges/mcp/wire/url.hpp"
#include "seams/mcp.hpp"

namespace rein::mcp {

/// The place on loopback to which the browser brings the outcome of a login.
struct LoginCallback {
  File listener;
  std::string address;

  /// On any free port if `port` is 0.
  static Result<LoginCallback> open(std::uint16_t port);
  /// The query of the first visit that has that `state`.
  Task<Result<Form>> wait(std::string state, const McpBrowser& browser, Stop stop);
};

}  // namespace rein::mcp
