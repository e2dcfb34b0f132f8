#include "base/duration.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "base/text.hpp"

namespace rein {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t milliseconds;
};

constexpr std::array<Unit, 5> kUnits{
    {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}}};
constexpr double kYear = 365.0 * 86'400'000;

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  auto compact = replaced(lowered(text), " ", "");
  if (compact.find_first_not_of("0123456789.") == std::string::npos) compact += 's';
  double total = 0;
  for (std::string_view rest = compact; !rest.empty();) {
    double amount = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), amount);
    if (error != std::errc() || !(amount >= 0)) return std::nullopt;
    rest = {end, rest.end()};
    const auto name = rest.substr(0, rest.find_first_of("0123456789"));
    const auto* unit = std::ranges::find(kUnits, name, &Unit::name);
    if (unit == kUnits.end()) return std::nullopt;
    total += amount * static_cast<double>(unit->milliseconds);
    rest.remove_prefix(name.size());
  }
  if (total > kYear) return std::nullopt;
  return Duration(std::llround(total));
}

std::string duration_text(Duration duration) {
  const auto* unit = std::ranges::find_if(
      kUnits, [&](const Unit& each) { return duration.count() % each.milliseconds == 0; });
  if (duration == Duration::zero()) return "0s";
  return formatted("{}{}", duration.count() / unit->milliseconds, unit->name);
}

}  // namespace rein
