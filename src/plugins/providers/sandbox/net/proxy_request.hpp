#pragma once

#include <string>
#include <utility>
#include <vector>

#include "io/http.hpp"
#include "io/socket.hpp"
#include "plugins/providers/sandbox/net/hosts.hpp"

namespace rein {

/// The head of a request to an HTTP proxy.
struct ProxyRequest {
  std::string method;
  Host host;
  /// Empty for CONNECT.
  std::string path;
  /// Without Host and those that concern only the hop to us.
  HttpHeaders headers;
  /// What arrived after the head.
  std::string rest;

  /// Nothing if the bytes are not CONNECT, or a request for an http URL.
  static std::optional<ProxyRequest> parse(std::string_view bytes);

  std::optional<std::string> header(std::string_view lower_name) const {
    return find_header(headers, lower_name);
  }
  /// For the server, which is asked to close afterwards: the next request may be for another.
  std::string forwarded_head() const;
};

/// Reads up to and past the blank line that ends a head. Empty if none comes within 64 KiB and a
/// minute.
Task<std::string> read_head(Socket& socket, Stop stop);

}  // namespace rein
