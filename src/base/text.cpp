#include "base/text.hpp"

#include <algorithm>
#include <numeric>

namespace rein {
namespace {

/// Edits that turn `a` into `b`, where swapping two neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0U);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string formatted_from(std::string_view pattern, std::format_args args) {
  return std::vformat(pattern, args);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f\v";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const auto& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result += text;
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(text.size(), pieces.back().size() + 1));
  }
  return pieces;
}

std::string without_code(std::string_view markdown) {
  constexpr std::size_t kFence = 3;
  std::string prose;
  while (!markdown.empty()) {
    const auto start = std::min(markdown.find('`'), markdown.size());
    const auto end = std::min(markdown.find_first_not_of('`', start), markdown.size());
    prose += markdown.substr(0, start);
    const auto ticks = markdown.substr(start, end - start);
    // A stray backtick should not swallow the lines that follow.
    const auto reach =
        ticks.size() < kFence ? markdown.substr(0, markdown.find('\n', end)) : markdown;
    const auto closing = reach.find(ticks, end);
    markdown.remove_prefix(closing == std::string_view::npos ? end : closing + ticks.size());
  }
  return prose;
}

std::string counted(std::size_t count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<std::string> nearest(std::string_view name,
                                   const std::vector<std::string>& candidates) {
  constexpr std::size_t kLongestCompared = 128;
  constexpr std::size_t kShortestPart = 3;
  const auto wanted = lowered(name.substr(0, kLongestCompared));
  std::optional<std::string> best;
  std::size_t best_distance = std::string::npos;
  for (const auto& candidate : candidates) {
    const auto other = lowered(candidate);
    const auto distance = edit_distance(wanted, other);
    const bool is_part = std::min(wanted.size(), other.size()) >= kShortestPart &&
                         (wanted.contains(other) || other.contains(wanted));
    const bool is_close = distance <= std::max<std::size_t>(1, (other.size() + 1) / 3);
    if ((is_part || is_close) && distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  if (candidates.empty()) return "There are none to choose from.";
  auto all = formatted("Choose from: {}.", joined(candidates, ", "));
  const auto best = nearest(name, candidates);
  return best ? formatted("Did you mean \"{}\"? {}", *best, all) : all;
}

std::string fenced(std::string_view text, std::string_view language) {
  std::string fence = "```";
  while (text.contains(fence)) fence += fence;
  if (text.ends_with('\n')) text.remove_suffix(1);
  return formatted("{0}{1}\n{2}\n{0}", fence, language, text);
}

}  // namespace rein
