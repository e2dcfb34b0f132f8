#pragma once

#include <cstddef>
#include <string>

#include "io/http.hpp"
#include "io/url.hpp"
#include "seams/sandbox.hpp"

namespace rein {

struct DownloadLimits {
  /// After decompression.
  std::size_t max_bytes = 10'000'000;
  /// For each request, once it is connected.
  Duration timeout = std::chrono::seconds(30);
};

struct Download {
  /// After any redirects.
  Url url;
  int status = 0;
  /// Both in lower case, and empty if the server named none.
  std::string media_type;
  std::string charset;
  std::string body;
  /// A sentence on why the body is not whole, if it is not.
  std::string flaw;
};

struct Downloader {
  /// Gets what may be text, with each redirect under the agent's network policy. Any status is a
  /// result. The error is worded for the model.
  Task<Result<Download>> get(Agent& agent, std::string address, Stop stop) const;

  Sandbox& sandbox;
  Http& http;
  DownloadLimits limits;
};

std::unexpected<Error> not_text(const Download& download);

}  // namespace rein
