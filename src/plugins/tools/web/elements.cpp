#include "plugins/tools/web/elements.hpp"

#include <map>

#include "base/codec.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

/// Highlighters give each line an element of its own.
void add_source_text(HtmlNode node, std::string& text) {
  for (auto child = node.first_child(); child; child = child.next()) {
    text += child.text();
    if (child.tag().empty() || kind_of(child.tag()) == ElementKind::unseen || is_hidden(child) ||
        child.has("data-nosnippet") || child.value_of("class").contains("lineno"))
      continue;
    if (child.tag() == "br") text += '\n';
    add_source_text(child, text);
    const bool is_a_line = child.tag() == "div" || child.tag() == "p";
    if (is_a_line && !text.ends_with('\n') && !child.next().text().starts_with('\n')) text += '\n';
  }
}

}  // namespace

ElementKind kind_of(std::string_view tag) {
  static const auto kKinds = [] {
    const auto tags = std::to_array<std::pair<ElementKind, std::string_view>>({
        {ElementKind::unseen,
         "script style template title svg canvas iframe object audio video select datalist button "
         "dialog noembed noframes rp"},
        {ElementKind::navigation, "nav footer"},
        {ElementKind::line, "div br dt tr td th summary figcaption caption legend"},
        {ElementKind::paragraph,
         "p section article main header aside figure details dl dd form fieldset address center "
         "hgroup"},
        {ElementKind::heading, "h1 h2 h3 h4 h5 h6"},
        {ElementKind::strong, "b strong"},
        {ElementKind::emphasis, "i em"},
        {ElementKind::struck, "s del strike"},
        {ElementKind::raised, "sup"},
        {ElementKind::code, "code kbd samp tt"},
        {ElementKind::preformatted, "pre xmp listing textarea"},
        {ElementKind::quote, "blockquote"},
        {ElementKind::list, "ul ol menu"},
        {ElementKind::item, "li"},
        {ElementKind::link, "a"},
        {ElementKind::image, "img"},
        {ElementKind::table, "table"},
        {ElementKind::rule, "hr"},
        {ElementKind::input, "input"},
        {ElementKind::math, "math"},
    });
    std::map<std::string_view, ElementKind> kinds;
    for (const auto& [kind, names] : tags) {
      for (const auto name : split(names, ' ')) kinds[name] = kind;
    }
    return kinds;
  }();
  const auto found = kKinds.find(tag);
  return found == kKinds.end() ? ElementKind::plain : found->second;
}

bool is_hidden(HtmlNode node) {
  const auto style = replaced(lowered(node.value_of("style")), " ", "");
  return (node.has("hidden") && node.value_of("hidden") != "until-found") ||
         node.value_of("aria-hidden") == "true" || style.contains("display:none") ||
         style.contains("visibility:hidden");
}

std::size_t number_in(HtmlNode node, std::string_view attribute) {
  const auto value = node.value_of(attribute);
  return value.empty() ? 1 : from_json<std::size_t>(Json(value)).value_or(1);
}

std::string source_text(HtmlNode node) {
  std::string text;
  add_source_text(node, text);
  return replaced(text, kAnchorMark, "");
}

std::string_view language_of(HtmlNode pre) {
  for (const auto node : {pre, pre.find_tag("code")}) {
    for (const auto word : split(node.value_of("class"), ' ')) {
      const auto name = word.substr(word.find('-') + 1);
      if ((word.starts_with("language-") || word.starts_with("lang-")) &&
          name.find_first_of("`\n") == std::string_view::npos)
        return name;
    }
  }
  return "";
}

bool is_for_layout(HtmlNode table) {
  std::size_t cells = 0;
  const auto block = table.find([&](HtmlNode each) {
    if (each.tag() == "td" || each.tag() == "th") ++cells;
    const auto kind = kind_of(each.tag());
    return kind == ElementKind::table || kind == ElementKind::heading ||
           (kind == ElementKind::preformatted && trimmed(source_text(each)).contains('\n'));
  });
  return block || cells < 2 || table.value_of("role") == "presentation";
}

}  // namespace rein
