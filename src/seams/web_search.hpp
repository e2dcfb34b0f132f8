// The seam for searching the web.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "seams/agents.hpp"

namespace rein {

/// As the engine gave it, so any of it may be hostile, long or empty.
struct WebHit {
  std::string title;
  std::string url;
  std::string snippet;
  std::string date;

  static void describe(Fields<WebHit>& fields) {
    fields.required("title", &WebHit::title);
    fields.required("url", &WebHit::url);
    fields.required("snippet", &WebHit::snippet);
    fields.optional("date", &WebHit::date);
  }
};

class WebSearch {
 public:
  static constexpr std::string_view kService = "web-search";
  virtual ~WebSearch() = default;

  /// Best first, and perhaps more than `count`. It keeps to the agent's network policy and budget,
  /// and logs what it costs. The error is worded for the model.
  virtual Task<Result<std::vector<WebHit>>> search(Agent& agent, std::string query,
                                                   std::size_t count, Stop stop) = 0;
};

}  // namespace rein
