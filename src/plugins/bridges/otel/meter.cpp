#include "plugins/bridges/otel/meter.hpp"

#include <algorithm>

namespace rein::otel {

void Meter::record(const Instrument& instrument, double value, const JsonObject& attributes) {
  constexpr std::size_t kMostSeries = 2000;
  auto& all = readings_.instruments[&instrument];
  const auto identity = json_text(attributes);
  const bool overflows = all.size() >= kMostSeries && !all.contains(identity);
  auto& series = all[overflows ? "" : identity];
  if (series.count++ == 0)
    series.attributes = overflows ? JsonObject{{key::kOverflow, true}} : attributes;
  series.sum += value;
  const auto bucket = std::ranges::lower_bound(kBounds, value) - kBounds.begin();
  ++series.buckets.at(static_cast<std::size_t>(bucket));
  has_news_ = true;
}

Readings Meter::collect() {
  has_news_ = false;
  readings_.end_ns = now_ns();
  if (!readings_.are_deltas) return readings_;
  return std::exchange(readings_, {.are_deltas = true, .start_ns = readings_.end_ns});
}

}  // namespace rein::otel
