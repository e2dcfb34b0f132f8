#include "plugins/tools/files/nearest_lines.hpp"

#include <algorithm>
#include <bitset>
#include <deque>
#include <ranges>

#include "base/text.hpp"
#include "plugins/tools/files/line_window.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostShown = 40;
constexpr std::size_t kLinesAround = 2;
constexpr std::size_t kPairs = 1U << 16U;

/// Calls `visit` with a number for each pair of neighbouring bytes, white space aside.
template <class Visit>
void for_each_pair(std::string_view line, Visit visit) {
  std::size_t pair = 0;
  for (const char c : line) {
    if (c == ' ' || c == '\t') continue;
    pair = ((pair << 8U) | static_cast<unsigned char>(c)) % kPairs;
    visit(pair);
  }
}

/// The first line, from 1, of the run of `height` lines that shares the most with `wanted`, or 0.
std::size_t best_start(std::string_view text, std::string_view wanted, std::size_t height) {
  std::bitset<kPairs> known;
  double wanted_pairs = 0;
  for (const auto line : split(wanted, '\n')) {
    for_each_pair(line, [&](std::size_t pair) {
      known.set(pair);
      ++wanted_pairs;
    });
  }

  struct Count {
    double shared = 0;
    double all = 0;
  };
  std::deque<Count> window;
  Count sum;
  double best_score = 0;
  std::size_t best = 0;
  std::size_t number = 0;
  for (const auto line : std::views::split(text, '\n')) {
    auto& count = window.emplace_back();
    for_each_pair(std::string_view(line), [&](std::size_t pair) {
      count.shared += known[pair] ? 1 : 0;
      ++count.all;
    });
    sum = {sum.shared + count.shared, sum.all + count.all};
    if (window.size() > height) {
      sum = {sum.shared - window.front().shared, sum.all - window.front().all};
      window.pop_front();
    }
    // Dice's coefficient.
    const double score = 2 * std::min(sum.shared, wanted_pairs) / (sum.all + wanted_pairs + 1);
    if (++number; score > best_score) {
      best_score = score;
      best = number - window.size() + 1;
    }
  }
  return best;
}

}  // namespace

std::string explain_miss(std::string_view text, std::string_view wanted) {
  const std::string miss = "old_string is not in the file, so nothing was changed. ";
  if (text.contains('\0'))
    return miss + "The file has NUL bytes: if it is UTF-16, pass \"encoding\".";
  const auto height = split(wanted, '\n').size();
  const auto start = best_start(text, wanted, height);
  if (start == 0) return miss + "Nothing in it is close. Read it again, or check the path.";

  LineWindow window(start - std::min(start - 1, kLinesAround),
                    std::min(height + (2 * kLinesAround), kMostShown));
  window.feed(text);
  window.finish();
  return formatted(
      "{}Copy it exactly, white space included, without the \"N: \". The nearest lines are:\n{}",
      miss, window.text());
}

}  // namespace rein
