#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace rein::otel {

/// Nanoseconds since 1970.
std::int64_t now_ns();
/// Never negative, even if the clock was set back.
double seconds_between(std::int64_t start_ns, std::int64_t end_ns);

/// What a span passes on to its children. The ids are in hexadecimal.
struct SpanContext {
  std::string trace_id;
  std::string span_id;
  std::string trace_state;
  bool is_sampled = true;

  /// Reads a W3C `traceparent`.
  static std::optional<SpanContext> parse(std::string_view traceparent);
};

struct Sampler {
  double ratio = 1;
  bool follows_parent = true;

  /// What stands for the parent of a span that has none in this process.
  SpanContext begin(const std::optional<SpanContext>& remote) const;
};

/// With OTLP's numbers.
enum class SpanKind : std::uint8_t { internal = 1, client = 3 };

struct SpanEvent {
  const char* name;
  JsonObject attributes;
  std::int64_t time_ns = now_ns();
};

struct Span {
  SpanContext context;
  std::string parent_id;
  std::string name;
  SpanKind kind = SpanKind::internal;
  std::int64_t start_ns = now_ns();
  std::int64_t end_ns = 0;
  /// Strings, numbers, booleans and arrays of them.
  JsonObject attributes;
  std::vector<SpanEvent> events;
  std::int64_t dropped_events = 0;
  /// Set if it failed. The message may be empty.
  std::optional<std::string> error;

  static Span child_of(const SpanContext& parent);

  /// Past a limit, events are only counted.
  void add(SpanEvent event);
  /// About how much memory it holds.
  std::size_t bytes() const;
};

}  // namespace rein::otel
