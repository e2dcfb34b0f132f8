#include "plugins/bridges/otel/span.hpp"

#include <algorithm>
#include <chrono>

#include "base/ids.hpp"
#include "base/text.hpp"

namespace rein::otel {
namespace {

constexpr std::size_t kMostEvents = 128;

bool is_hex(std::string_view text, std::size_t size) {
  return text.size() == size && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_id(std::string_view text, std::size_t size) {
  return is_hex(text, size) && text.find_first_not_of('0') != std::string::npos;
}

/// From 0 up to 1, by the 56 bits of the id that W3C sets aside to be random.
double share_of(const std::string& trace_id) {
  return static_cast<double>(std::stoull(trace_id.substr(18), nullptr, 16) >> 3U) / 0x1p53;
}

}  // namespace

std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

double seconds_between(std::int64_t start_ns, std::int64_t end_ns) {
  return std::max(0.0, static_cast<double>(end_ns - start_ns) / 1e9);
}

std::optional<SpanContext> SpanContext::parse(std::string_view traceparent) {
  const auto parts = split(traceparent, '-');
  // A later version may have more parts.
  if (parts.size() < 4 || (parts[0] == "00" && parts.size() > 4)) return std::nullopt;
  if (!is_hex(parts[0], 2) || parts[0] == "ff" || !is_id(parts[1], 32) || !is_id(parts[2], 16) ||
      !is_hex(parts[3], 2))
    return std::nullopt;
  return SpanContext{.trace_id = std::string(parts[1]),
                     .span_id = std::string(parts[2]),
                     .is_sampled = std::stoi(std::string(parts[3]), nullptr, 16) % 2 == 1};
}

SpanContext Sampler::begin(const std::optional<SpanContext>& remote) const {
  auto context = remote ? *remote : SpanContext{.trace_id = random_id() + random_id()};
  if (!remote || !follows_parent) context.is_sampled = share_of(context.trace_id) < ratio;
  return context;
}

Span Span::child_of(const SpanContext& parent) {
  Span span{.context = parent, .parent_id = parent.span_id};
  span.context.span_id = random_id();
  return span;
}

void Span::add(SpanEvent event) {
  if (events.size() < kMostEvents)
    events.push_back(std::move(event));
  else
    ++dropped_events;
}

std::size_t Span::bytes() const {
  constexpr std::size_t kEntry = 64;
  auto total = sizeof(Span) + (events.size() * 4 * kEntry) + (error ? error->size() : 0);
  for (const auto& each : attributes) total += kEntry + text_of(each.value()).size();
  return total;
}

}  // namespace rein::otel
