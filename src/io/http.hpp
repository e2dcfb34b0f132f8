// The seam for HTTP requests.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "base/duration.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace rein {

/// The connection could not be made, or broke. Trying again may help.
inline constexpr std::string_view kTransport = "TRANSPORT";

/// Without a scheme, libcurl would choose plain HTTP and send any secret in the clear.
inline bool is_web_address(std::string_view url) {
  return lowered(url).starts_with("https://") || lowered(url).starts_with("http://");
}

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method = "POST";
  std::string url;
  HttpHeaders headers;
  std::string body;
  /// Whether it passes by any proxy that the environment names.
  bool is_direct = false;
  /// If set, the request goes over the connection that this makes to HOST:PORT, and no other.
  std::function<Task<Result<File>>(std::string authority, bool is_tls, Stop)> connect;
  /// From when `connect` has returned to the end of the body. Zero for none.
  Duration time_limit{};
  /// Whether the body may travel compressed. It is read decompressed.
  bool takes_compression = false;
};

inline std::optional<std::string> find_header(const HttpHeaders& headers,
                                              std::string_view lower_name) {
  const auto found =
      std::ranges::find(headers, lower_name, [](const auto& each) { return lowered(each.first); });
  return found == headers.end() ? std::nullopt : std::optional(found->second);
}

/// Destroying one before its end closes the connection. It must not outlive its `Http`.
class HttpResponse {
 public:
  virtual ~HttpResponse() = default;

  virtual int status() const = 0;
  /// With their names in lower case.
  virtual HttpHeaders headers() const = 0;
  std::optional<std::string> header(std::string_view lower_name) const {
    return find_header(headers(), lower_name);
  }
  /// What has arrived of the body, waiting for some. Empty at its end; `kAborted` on `stop`.
  virtual Task<Result<std::string>> read(Stop stop) = 0;
};

/// Adds the body to `bytes` until it ends or they reach `limit`. They keep what came before an
/// error.
inline Task<Result<>> read_into(std::string& bytes, HttpResponse& response, std::size_t limit,
                                Stop stop) {
  while (bytes.size() < limit) {
    const auto more = co_await response.read(stop);
    if (!more) co_return fail(more.error());
    if (more->empty()) break;
    bytes += *more;
  }
  co_return {};
}

/// Up to about `limit` bytes of the body, as far as they arrive.
inline Task<std::string> read_body(HttpResponse& response, std::size_t limit, Stop stop) {
  std::string body;
  std::ignore = co_await read_into(body, response, limit, std::move(stop));
  co_return body;
}

class Http {
 public:
  static constexpr std::string_view kService = "http";
  virtual ~Http() = default;

  /// Returns when the body begins. Redirects are not followed, since they would take keys along.
  virtual Task<Result<std::unique_ptr<HttpResponse>>> send(HttpRequest request, Stop stop) = 0;
};

}  // namespace rein
