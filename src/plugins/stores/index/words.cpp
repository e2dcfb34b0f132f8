#include "plugins/stores/index/words.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

/// The length of the character at the start of `text` if its script has no spaces, or else 0.
std::size_t unspaced_length(std::string_view text) {
  const auto start = text.substr(0, 2);
  const auto is_in = [&](std::string_view first, std::string_view last) {
    return start >= first && start <= last;
  };
  // Thai and Lao; kana, ideographs and Hangul; compatibility ideographs; half-width kana.
  if (is_in("\xE0\xB8", "\xE0\xBB") || is_in("\xE3\x80", "\xED\x9F") ||
      is_in("\xEF\xA4", "\xEF\xAB") || is_in("\xEF\xBD", "\xEF\xBE"))
    return 3;
  return is_in("\xF0\xA0", "\xF0\xBF") ? 4 : 0;  // The planes of rarer ideographs.
}

}  // namespace

std::string spaced(std::string_view text) {
  if (is_ascii(text)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const auto length = unspaced_length(text);
    const auto piece = text.substr(0, std::max<std::size_t>(length, 1));
    length > 0 ? result.append(1, ' ').append(piece).append(1, ' ') : result.append(piece);
    text.remove_prefix(piece.size());
  }
  return result;
}

std::vector<Term> terms_of(std::string_view words) {
  const auto plain = replaced(valid_utf8(std::string(words)), "\u3000", " ");
  std::vector<Term> terms;
  for (auto rest = trimmed(plain); !rest.empty();) {
    const bool is_quoted = rest.starts_with('"');
    if (is_quoted) rest.remove_prefix(1);
    auto text = rest.substr(0, is_quoted ? rest.find('"') : rest.find_first_of(kSpace));
    rest = trimmed(rest.substr(std::min(rest.size(), text.size() + 1)));
    const bool is_prefix = !is_quoted && text.ends_with('*');
    if (is_prefix) text.remove_suffix(1);
    const auto is_letter = [](unsigned char c) { return c >= 0x80 || std::isalnum(c); };
    if (std::ranges::any_of(text, is_letter)) terms.push_back({std::string(text), is_prefix});
  }
  return terms;
}

std::string match_expression(const std::vector<Term>& terms) {
  std::string expression;
  for (const auto& term : terms) {
    expression += formatted("\"{}\"{} ", replaced(spaced(term.text), "\"", " "),
                            std::string_view(term.is_prefix ? "*" : ""));
  }
  return expression;
}

std::string excerpt_of(std::string_view text, const std::vector<Term>& terms) {
  constexpr std::size_t kBefore = 50;
  constexpr std::size_t kAfter = 110;
  const auto folded = lowered(text);
  auto at = std::string::npos;
  for (const auto& term : terms) {
    if (at == std::string::npos) at = folded.find(lowered(term.text));
  }
  if (at == std::string::npos) at = 0;
  const auto before = tail_of(text.substr(0, at), kBefore);
  auto line =
      (before.size() < at ? "…" : "") + std::string(before) + abridged(text.substr(at), kAfter);
  std::ranges::replace_if(line, [](char c) { return kSpace.contains(c); }, ' ');
  line.erase(std::ranges::unique(line, [](char a, char b) { return a == ' ' && b == ' '; }).begin(),
             line.end());
  return std::string(trimmed(line));
}

}  // namespace rein
