#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "plugins/bridges/otel/names.hpp"
#include "plugins/bridges/otel/span.hpp"

namespace rein::otel {

/// The upper ends of a histogram's buckets, in seconds. The conventions advise those up to 81.92;
/// the rest are for turns.
inline constexpr std::array kBounds{0.01,   0.02,   0.04,   0.08,    0.16,   0.32,  0.64,
                                    1.28,   2.56,   5.12,   10.24,   20.48,  40.96, 81.92,
                                    163.84, 327.68, 655.36, 1310.72, 2621.44};

/// What an instrument has recorded with one set of attributes.
struct Series {
  JsonObject attributes;
  double sum = 0;
  std::int64_t count = 0;
  std::array<std::int64_t, kBounds.size() + 1> buckets{};
};

struct Readings {
  /// Each instrument's series, by the text of their attributes.
  std::map<const Instrument*, std::map<std::string, Series>> instruments;
  bool are_deltas = false;
  std::int64_t start_ns = now_ns();
  std::int64_t end_ns = 0;
};

class Meter {
 public:
  explicit Meter(bool gives_deltas) : readings_{.are_deltas = gives_deltas} {}

  /// Past a limit on an instrument's series, new ones are counted together.
  void record(const Instrument& instrument, double value, const JsonObject& attributes);
  bool has_news() const { return has_news_; }
  Readings collect();

 private:
  Readings readings_;
  bool has_news_ = false;
};

}  // namespace rein::otel
