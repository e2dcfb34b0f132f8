// A credential that the proxy adds to requests, so that a command uses it and never sees it.
#pragma once

#include <optional>
#include <string>

#include "io/http.hpp"
#include "plugins/providers/sandbox/net/proxy_request.hpp"

namespace rein {

struct Loan {
  std::string name;
  /// As the user wrote it, with its port filled in.
  Host host;
  bool is_https = true;
  std::string header = "Authorization";
  Duration lasts = std::chrono::hours(1);

  /// Reads "NAME@[http://]HOST[:PORT][,for=TIME][,header=NAME]".
  static std::optional<Loan> parse(std::string_view text);

  /// A command asks for http://HOST, since the proxy cannot add to what is encrypted.
  bool covers(const ProxyRequest& request) const;
  std::string origin() const;
};

/// Makes the request with the credential added, and passes the response on.
Task<Result<>> send_with_loan(Http& http, const Loan& loan, std::string secret,
                              ProxyRequest request, Socket& client, Stop stop);

}  // namespace rein
