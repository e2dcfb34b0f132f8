#pragma once

#include <memory>

#include "base/duration.hpp"
#include "io/http.hpp"

namespace rein {

/// HTTP/1.1 and HTTP/2 through libcurl, on kept connections. It honours the usual proxy variables,
/// and verifies TLS against the system's certificates, or `SSL_CERT_FILE` and `SSL_CERT_DIR`.
std::unique_ptr<Http> make_curl_http(Duration connect_timeout);

}  // namespace rein
