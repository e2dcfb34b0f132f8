// OTLP's export requests. Each is built as its JSON form, from which the binary one is written.
// Any thread may call these.
#pragma once

#include <span>
#include <string>

#include "plugins/bridges/otel/meter.hpp"

namespace rein::otel {

JsonObject traces_request(const JsonObject& resource, std::span<const Span> spans);
JsonObject metrics_request(const JsonObject& resource, const Readings& readings);

/// Either of them in the wire format of Protocol Buffers.
std::string to_protobuf(const JsonObject& request);

}  // namespace rein::otel
