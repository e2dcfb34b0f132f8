#include <algorithm>
#include <bit>
#include <stdexcept>

#include "base/utf8.hpp"
#include "plugins/bridges/otel/otlp.hpp"

namespace rein::otel {
namespace {

enum class Type : std::uint8_t {
  text,
  hex,
  varint,
  fixed64,
  real,
  // Messages.
  request,
  resource_data,
  resource,
  scope_data,
  scope,
  key_value,
  any_value,
  array_value,
  span,
  event,
  status,
  metric,
  sum,
  number_point,
  histogram,
  histogram_point,
};

struct Field {
  Type owner;
  std::string_view name;
  std::uint64_t number;
  Type type;
};

using enum Type;

/// The part of opentelemetry-proto that is used. Traces and metrics have the same outer numbers.
constexpr auto kFields = std::to_array<Field>({
    {request, "resourceSpans", 1, resource_data},
    {request, "resourceMetrics", 1, resource_data},
    {resource_data, "resource", 1, resource},
    {resource_data, "scopeSpans", 2, scope_data},
    {resource_data, "scopeMetrics", 2, scope_data},
    {resource, "attributes", 1, key_value},
    {scope_data, "scope", 1, scope},
    {scope_data, "spans", 2, span},
    {scope_data, "metrics", 2, metric},
    {scope, "name", 1, text},
    {scope, "version", 2, text},
    {key_value, "key", 1, text},
    {key_value, "value", 2, any_value},
    {any_value, "stringValue", 1, text},
    {any_value, "boolValue", 2, varint},
    {any_value, "intValue", 3, varint},
    {any_value, "doubleValue", 4, real},
    {any_value, "arrayValue", 5, array_value},
    {array_value, "values", 1, any_value},
    {span, "traceId", 1, hex},
    {span, "spanId", 2, hex},
    {span, "traceState", 3, text},
    {span, "parentSpanId", 4, hex},
    {span, "name", 5, text},
    {span, "kind", 6, varint},
    {span, "startTimeUnixNano", 7, fixed64},
    {span, "endTimeUnixNano", 8, fixed64},
    {span, "attributes", 9, key_value},
    {span, "events", 11, event},
    {span, "droppedEventsCount", 12, varint},
    {span, "status", 15, status},
    {event, "timeUnixNano", 1, fixed64},
    {event, "name", 2, text},
    {event, "attributes", 3, key_value},
    {status, "message", 2, text},
    {status, "code", 3, varint},
    {metric, "name", 1, text},
    {metric, "unit", 3, text},
    {metric, "sum", 7, sum},
    {metric, "histogram", 9, histogram},
    {sum, "dataPoints", 1, number_point},
    {sum, "aggregationTemporality", 2, varint},
    {sum, "isMonotonic", 3, varint},
    {number_point, "startTimeUnixNano", 2, fixed64},
    {number_point, "timeUnixNano", 3, fixed64},
    {number_point, "asDouble", 4, real},
    {number_point, "attributes", 7, key_value},
    {histogram, "dataPoints", 1, histogram_point},
    {histogram, "aggregationTemporality", 2, varint},
    {histogram_point, "startTimeUnixNano", 2, fixed64},
    {histogram_point, "timeUnixNano", 3, fixed64},
    {histogram_point, "count", 4, fixed64},
    {histogram_point, "sum", 5, real},
    {histogram_point, "bucketCounts", 6, fixed64},
    {histogram_point, "explicitBounds", 7, real},
    {histogram_point, "attributes", 9, key_value},
});

enum class Wire : std::uint8_t { variable = 0, eight_bytes = 1, with_length = 2 };

Wire wire_of(Type type) {
  if (type == varint) return Wire::variable;
  return type == fixed64 || type == real ? Wire::eight_bytes : Wire::with_length;
}

void put_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

std::uint64_t bits_of(const Json& value) {
  if (value.is_double()) return std::bit_cast<std::uint64_t>(value.get_double());
  if (value.is_bool()) return value.get_bool() ? 1 : 0;
  return static_cast<std::uint64_t>(value.is_string() ? std::stoll(std::string(text_of(value)))
                                                      : value.to_number<std::int64_t>());
}

std::string message_of(Type type, const JsonObject& object);

/// Without a tag or a length.
std::string bytes_of(Type type, const Json& value) {
  std::string out;
  if (type == text) return valid_utf8(std::string(text_of(value)));
  if (type == hex) {
    for (auto digits = text_of(value); !digits.empty(); digits.remove_prefix(2))
      out += static_cast<char>(std::stoi(std::string(digits.substr(0, 2)), nullptr, 16));
  } else if (type == varint) {
    put_varint(out, bits_of(value));
  } else if (wire_of(type) == Wire::eight_bytes) {
    const auto bits = bits_of(value);
    for (unsigned shift = 0; shift < 64; shift += 8) out += static_cast<char>(bits >> shift);
  } else {
    out = message_of(type, value.as_object());
  }
  return out;
}

void put(std::string& out, const Field& field, Wire wire, const std::string& bytes) {
  put_varint(out, (field.number << 3U) | std::to_underlying(wire));
  if (wire == Wire::with_length) put_varint(out, bytes.size());
  out += bytes;
}

void put_field(std::string& out, const Field& field, const Json& value) {
  const auto wire = wire_of(field.type);
  if (!value.is_array()) {
    put(out, field, wire, bytes_of(field.type, value));
  } else if (wire == Wire::with_length) {
    for (const auto& each : value.get_array()) put(out, field, wire, bytes_of(field.type, each));
  } else {
    std::string packed;
    for (const auto& each : value.get_array()) packed += bytes_of(field.type, each);
    put(out, field, Wire::with_length, packed);
  }
}

std::string message_of(Type type, const JsonObject& object) {
  std::string out;
  for (const auto& entry : object) {
    const std::string_view name = entry.key();
    const auto* field = std::ranges::find_if(
        kFields, [&](const Field& each) { return each.owner == type && each.name == name; });
    if (field == kFields.end()) throw std::logic_error("no OTLP field " + std::string(name));
    put_field(out, *field, entry.value());
  }
  return out;
}

}  // namespace

std::string to_protobuf(const JsonObject& request) { return message_of(Type::request, request); }

}  // namespace rein::otel
