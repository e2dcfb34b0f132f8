// What HTML's elements mean to a reader.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "plugins/tools/web/html.hpp"

namespace rein {

/// Stands where the address's fragment points, until the text is whole. No page's text has it.
inline constexpr std::string_view kAnchorMark = "\x01";

enum class ElementKind : std::uint8_t {
  plain,
  unseen,
  navigation,
  line,
  paragraph,
  heading,
  strong,
  emphasis,
  struck,
  raised,
  code,
  preformatted,
  quote,
  list,
  item,
  link,
  image,
  table,
  rule,
  input,
  math
};

ElementKind kind_of(std::string_view tag);
bool is_hidden(HtmlNode node);
/// 1 unless the attribute is a number.
std::size_t number_in(HtmlNode node, std::string_view attribute);

/// With its white space as it is, and without line numbers.
std::string source_text(HtmlNode node);
/// Empty if none is named.
std::string_view language_of(HtmlNode pre);
/// One that only arranges the page would be unreadable with each cell on one line.
bool is_for_layout(HtmlNode table);

}  // namespace rein
