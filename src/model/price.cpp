#include "model/price.hpp"

#include <cmath>
#include <ranges>

namespace rein {

Price Price::scaled(double factor) const {
  const auto times = [&](double rate) { return rate * factor; };
  return {match,         times(input), cached.transform(times), cache_write.transform(times),
          times(output), from_tokens};
}

Usage Price::charged(Usage usage) const {
  // Far above any real reply, and low enough that costs can be added up.
  constexpr double kMostNanoUsd = 1e14;
  const auto written = std::min(usage.cache_write_tokens, usage.input_tokens);
  const auto micro_usd = (static_cast<double>(usage.input_tokens - written) * input) +
                         (static_cast<double>(written) * cache_write.value_or(input)) +
                         (static_cast<double>(usage.cache_read_tokens) * cached.value_or(input)) +
                         (static_cast<double>(usage.output_tokens) * output);
  usage.cost_nano_usd = std::llround(std::min(micro_usd * 1000, kMostNanoUsd));
  usage.priced_tokens = usage.total();
  return usage;
}

void Price::describe(Fields<Price>& fields) {
  fields.required("match", &Price::match, "A model's name, with * ? and [...] as in a shell.");
  fields.required("input", &Price::input, "US dollars for a million tokens.").at_least(0);
  fields.optional("cached", &Price::cached).at_least(0);
  fields.optional("cacheWrite", &Price::cache_write).at_least(0);
  fields.required("output", &Price::output).at_least(0);
  fields.optional("fromTokens", &Price::from_tokens, "The least input that it holds for.");
}

const Price* price_at(std::span<const Price> prices, std::int64_t input_tokens) {
  for (const auto& price : std::views::reverse(prices)) {
    if (input_tokens >= price.from_tokens) return &price;
  }
  return nullptr;
}

}  // namespace rein
