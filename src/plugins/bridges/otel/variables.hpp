// What OpenTelemetry's standard variables ask for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/http.hpp"
#include "plugins/bridges/otel/span.hpp"

namespace rein::otel {

/// Where one signal goes, and how.
struct Destination {
  /// "traces" or "metrics".
  std::string signal;
  std::string url;
  HttpHeaders headers;
  bool is_json = false;
  bool is_gzipped = false;
  /// For one request. Zero for none.
  Duration timeout{};
  /// How long data waits for more.
  Duration interval{};
};

struct Variables {
  std::optional<Destination> traces;
  std::optional<Destination> metrics;
  JsonObject resource;
  std::optional<SpanContext> parent;
  Sampler sampler;
  std::size_t most_queued = 0;
  std::size_t most_in_batch = 0;
  bool has_delta_metrics = false;
  bool has_content = false;
  std::size_t longest_text = 0;
  /// Sentences about what was ignored. The variables may be meant for other programs, so none is
  /// a reason not to run.
  std::vector<std::string> warnings;

  static Variables read();
};

/// Whether a variable of that name holds an exporter's headers, for any signal.
bool holds_headers(std::string_view name);
/// The keys and tokens in such a variable's value.
std::vector<std::string> secrets_in_headers(std::string_view list);

}  // namespace rein::otel
