// The seam for HTTP requests.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "async/stop.hpp"
#include "async/task.hpp"

namespace rein {

/// The connection could not be made, or broke. Trying again may help.
inline constexpr std::string_view kTransport = "TRANSPORT";

struct HttpRequest {
  std::string url;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
};

/// Destroying one before its end closes the connection. It must not outlive its `Http`.
class HttpResponse {
 public:
  virtual ~HttpResponse() = default;

  virtual int status() const = 0;
  /// `name` is in any letter case.
  virtual std::optional<std::string> header(const std::string& name) const = 0;
  /// What has arrived of the body, waiting for some. Empty at its end; `kAborted` on `stop`.
  virtual Task<Result<std::string>> read(Stop stop) = 0;
};

class Http {
 public:
  static constexpr std::string_view kService = "http";
  virtual ~Http() = default;

  /// A hint that a request will follow, so that any set-up can overlap with other work.
  virtual void warm_up() {}

  /// Returns when the body begins. Redirects are not followed, since they would take keys along.
  virtual Task<Result<std::unique_ptr<HttpResponse>>> post(HttpRequest request, Stop stop) = 0;
};

}  // namespace rein
