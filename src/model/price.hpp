#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "model/chunk.hpp"

namespace rein {

/// In US dollars for a million tokens.
struct Price {
  /// The models that it is for, as a shell pattern.
  std::string match;
  double input = 0;
  /// Unset, these two cost as much as other input.
  std::optional<double> cached;
  std::optional<double> cache_write;
  double output = 0;
  /// It holds for a request with at least this much input.
  std::int64_t from_tokens = 0;

  Price scaled(double factor) const;
  /// `usage` with its cost.
  Usage charged(Usage usage) const;
  static void describe(Fields<Price>& fields);
};

/// The last of one model's prices that holds for a request of that size, or null.
const Price* price_at(std::span<const Price> prices, std::int64_t input_tokens);

}  // namespace rein
