#pragma once

#include <memory>

#include "base/json.hpp"
#include "io/http.hpp"
#include "plugins/bridges/mcp/wire/url.hpp"

namespace rein::mcp {

/// The server answered with a status of 400 to 499, or led elsewhere.
inline constexpr std::string_view kRefused = "MCP_REFUSED";

/// Any other status that is no success.
inline constexpr std::string_view kUnwell = "MCP_HTTP";

using Response = std::unique_ptr<HttpResponse>;

inline bool is_success(int status) { return status >= 200 && status < 300; }

/// Sends `request` to `url`. It follows a redirect only within that origin, so that neither the
/// headers nor the body reach another host.
Task<Result<Response>> send_to(Http& http, Url url, HttpRequest request, Stop stop);

struct JsonReply {
  int status = 0;
  /// Null if it is not JSON.
  Json body;

  /// The status, with OAuth's words for it.
  std::string complaint() const;
};

/// For a small document, of which nothing is known but that it should come within half a minute.
Task<Result<JsonReply>> fetch_json(Http& http, Url url, HttpRequest request, Stop stop);

}  // namespace rein::mcp
