// OTLP's JSON has ids in hexadecimal, enums as numbers and 64-bit integers as strings.
#include <algorithm>

#include "plugins/bridges/otel/otlp.hpp"

namespace rein::otel {
namespace {

constexpr int kStatusError = 2;
constexpr int kDelta = 1;
constexpr int kCumulative = 2;

JsonObject any_value(const Json& value) {
  if (value.is_bool()) return {{"boolValue", value}};
  if (value.is_double()) return {{"doubleValue", value}};
  if (value.is_number()) return {{"intValue", json_text(value)}};
  if (!value.is_array()) return {{"stringValue", text_of(value)}};
  JsonArray values;
  for (const auto& each : value.get_array()) values.emplace_back(any_value(each));
  return {{"arrayValue", JsonObject{{"values", std::move(values)}}}};
}

JsonArray key_values(const JsonObject& attributes) {
  JsonArray list;
  for (const auto& [name, value] : attributes)
    list.emplace_back(JsonObject{{"key", name}, {"value", any_value(value)}});
  return list;
}

JsonObject span_of(const Span& span) {
  JsonArray events;
  for (const auto& event : span.events) {
    events.emplace_back(JsonObject{{"timeUnixNano", std::to_string(event.time_ns)},
                                   {"name", event.name},
                                   {"attributes", key_values(event.attributes)}});
  }
  JsonObject json{{"traceId", span.context.trace_id},
                  {"spanId", span.context.span_id},
                  {"name", span.name},
                  {"kind", static_cast<int>(span.kind)},
                  {"startTimeUnixNano", std::to_string(span.start_ns)},
                  {"endTimeUnixNano", std::to_string(std::max(span.start_ns, span.end_ns))},
                  {"attributes", key_values(span.attributes)}};
  if (!span.parent_id.empty()) json["parentSpanId"] = span.parent_id;
  if (!span.context.trace_state.empty()) json["traceState"] = span.context.trace_state;
  if (!events.empty()) json["events"] = std::move(events);
  if (span.dropped_events > 0) json["droppedEventsCount"] = span.dropped_events;
  if (span.error) json["status"] = JsonObject{{"message", *span.error}, {"code", kStatusError}};
  return json;
}

JsonObject point_of(const Series& series, bool is_histogram, const Readings& readings) {
  JsonObject point{{"attributes", key_values(series.attributes)},
                   {"startTimeUnixNano", std::to_string(readings.start_ns)},
                   {"timeUnixNano", std::to_string(readings.end_ns)}};
  point[is_histogram ? "sum" : "asDouble"] = series.sum;
  if (!is_histogram) return point;
  point["count"] = std::to_string(series.count);
  point["explicitBounds"] = JsonArray(kBounds.begin(), kBounds.end());
  auto& buckets = point["bucketCounts"].emplace_array();
  for (const auto count : series.buckets) buckets.emplace_back(std::to_string(count));
  return point;
}

/// `signal` is "Spans" or "Metrics", and `list` the name of the field that has the items.
JsonObject request_of(const JsonObject& resource, const std::string& signal, const char* list,
                      JsonArray items) {
  JsonObject request;
  auto& of_resource =
      request["resource" + signal].emplace_array().emplace_back(nullptr).emplace_object();
  of_resource["resource"] = JsonObject{{"attributes", key_values(resource)}};
  auto& of_scope =
      of_resource["scope" + signal].emplace_array().emplace_back(nullptr).emplace_object();
  of_scope["scope"] = JsonObject{{"name", "rein"}, {"version", REIN_VERSION}};
  of_scope[list] = std::move(items);
  return request;
}

}  // namespace

JsonObject traces_request(const JsonObject& resource, std::span<const Span> spans) {
  JsonArray items;
  for (const auto& span : spans) items.emplace_back(span_of(span));
  return request_of(resource, "Spans", "spans", std::move(items));
}

JsonObject metrics_request(const JsonObject& resource, const Readings& readings) {
  JsonArray items;
  for (const auto& [instrument, all] : readings.instruments) {
    const bool is_histogram = instrument->kind == Instrument::Kind::histogram;
    JsonObject data{{"aggregationTemporality", readings.are_deltas ? kDelta : kCumulative}};
    if (!is_histogram) data["isMonotonic"] = true;
    auto& points = data["dataPoints"].emplace_array();
    for (const auto& each : all) points.emplace_back(point_of(each.second, is_histogram, readings));
    items.emplace_back(JsonObject{{"name", instrument->name},
                                  {"unit", instrument->unit},
                                  {is_histogram ? "histogram" : "sum", std::move(data)}});
  }
  return request_of(resource, "Metrics", "metrics", std::move(items));
}

}  // namespace rein::otel
