#include "plugins/tools/web/markdown.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "io/url.hpp"
#include "plugins/tools/web/elements.hpp"
#include "plugins/tools/web/flow.hpp"
#include "plugins/tools/web/table.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestLabel = 300;

Flow flow_of_text(std::string_view text) {
  Flow flow;
  flow.add_text(text);
  return flow;
}

class Writer {
 public:
  Writer(HtmlNode root, const PageSource& source) : source_(source), base_(source.url) {
    const auto named = root.find_tag("head").find_tag("base").value_of("href");
    if (const auto url = Url::parse_now(std::string(trimmed(named)), base_)) base_ = url->text;
  }

  Flow inside(HtmlNode node) {
    Flow flow;
    write_children(node, flow);
    return flow;
  }

 private:
  void write_children(HtmlNode node, Flow& flow) {
    for (auto child = node.first_child(); child; child = child.next()) write(child, flow);
  }

  void write(HtmlNode node, Flow& flow) {
    if (node.tag().empty()) {
      write_text(node.text(), flow);
      return;
    }
    const auto& wanted = source_.fragment;
    if (!wanted.empty() && (node.value_of("id") == wanted || node.value_of("name") == wanted))
      is_at_anchor_ = true;
    const auto kind =
        node.value_of("role") == "navigation" ? ElementKind::navigation : kind_of(node.tag());
    if (!is_hidden(node) && (kind != ElementKind::navigation || source_.keeps_all))
      write_element(node, kind, flow);
  }

  void write_text(std::string_view text, Flow& flow) {
    // A lone sign is the label of a link to a heading, and is dropped with its link.
    if (is_at_anchor_ && trimmed(text).size() > 2) {
      const auto start = text.find_first_not_of(" \t\r\n");
      flow.add_text(text.substr(0, start));
      flow.add(kAnchorMark);
      text.remove_prefix(start);
      is_at_anchor_ = false;
    }
    flow.add_text(text);
  }

  void write_element(HtmlNode node, ElementKind kind, Flow& flow) {
    switch (kind) {
      case ElementKind::unseen:
        break;
      case ElementKind::plain:
        write_children(node, flow);
        break;
      case ElementKind::line:
        write_block(node, Flow::kLine, flow);
        break;
      case ElementKind::navigation:
      case ElementKind::paragraph:
        write_block(node, Flow::kParagraph, flow);
        break;
      case ElementKind::heading:
        write_heading(node, flow);
        break;
      case ElementKind::strong:
        write_between("**", node, "**", flow);
        break;
      case ElementKind::emphasis:
        write_between("*", node, "*", flow);
        break;
      case ElementKind::struck:
        write_between("~~", node, "~~", flow);
        break;
      case ElementKind::raised:
        write_between("^", node, "", flow);
        break;
      case ElementKind::code:
        write_code(node, flow);
        break;
      case ElementKind::preformatted:
        flow.add_block(code_block(source_text(node), language_of(node)));
        break;
      case ElementKind::quote:
        flow.add_block(prefixed(inside(node).text(), "> ", "> "));
        break;
      case ElementKind::list:
        write_list(node, flow);
        break;
      case ElementKind::item:
        write_item(node, flow);
        break;
      case ElementKind::link:
        write_link(node, flow);
        break;
      case ElementKind::image:
        write_image(node, flow);
        break;
      case ElementKind::table:
        write_table(node, flow);
        break;
      case ElementKind::rule:
        flow.add_block("---");
        break;
      case ElementKind::input:
        if (node.value_of("type") == "checkbox" && next_number_)
          flow.add_text(node.has("checked") ? "[x] " : "[ ] ");
        break;
      case ElementKind::math:
        write_math(node, flow);
        break;
    }
  }

  void write_block(HtmlNode node, Flow::Gap gap, Flow& flow) {
    flow.gap(gap);
    write_children(node, flow);
    flow.gap(gap);
  }

  void write_heading(HtmlNode node, Flow& flow) {
    const std::string marks(static_cast<std::size_t>(node.tag().back() - '0'), '#');
    flow.add_block(prefixed(inside(node).one_line(), marks + ' ', ""));
  }

  /// Marks cannot span blocks, which an element that was never closed does.
  void write_between(std::string_view open, HtmlNode node, std::string_view close, Flow& flow) {
    const auto inner = inside(node);
    const auto& text = inner.text();
    const bool is_marked = !text.empty() && !text.contains('\n');
    flow.add_for(inner, is_marked ? formatted("{}{}{}", open, text, close) : text);
  }

  void write_code(HtmlNode node, Flow& flow) {
    if (node.find_tag("pre")) {
      write_children(node, flow);
      return;
    }
    const auto inner = flow_of_text(source_text(node));
    const bool is_anchor = !inner.text().empty() && std::exchange(is_at_anchor_, false);
    flow.add_for(inner, std::string(is_anchor ? kAnchorMark : "") + code_span(inner.text()));
  }

  void write_math(HtmlNode node, Flow& flow) {
    const auto note = node.find_tag("annotation");
    const auto tex = flow_of_text(note ? source_text(note) : std::string(node.value_of("alttext")));
    if (tex.text().empty()) {
      write_children(node, flow);
      return;
    }
    flow.add(formatted("${}$", tex.text()));
  }

  void write_list(HtmlNode node, Flow& flow) {
    const auto outer =
        std::exchange(next_number_, node.tag() == "ol" ? number_in(node, "start") : kBullets);
    auto items = inside(node).text();
    next_number_ = outer;
    flow.add_block(items, outer ? Flow::kLine : Flow::kParagraph);
  }

  void write_item(HtmlNode node, Flow& flow) {
    const auto number = next_number_.value_or(kBullets);
    if (number != kBullets) next_number_ = number + 1;
    const auto mark = number == kBullets ? "- " : formatted("{}. ", number);
    flow.add_block(prefixed(inside(node).text(), mark, std::string(mark.size(), ' ')), Flow::kLine);
  }

  /// Empty for a place in this page, and for what is neither on the web nor a mailbox.
  std::string target_of(std::string_view reference) const {
    reference = trimmed(reference);
    if (reference.empty() || reference.starts_with('#')) return "";
    if (reference.starts_with("mailto:"))
      return replaced(flow_of_text(reference).text(), " ", "%20");
    const auto url = Url::parse_now(std::string(reference), base_);
    if (!url || (url->text == source_.url && !url->fragment.empty())) return "";
    return replaced(replaced(url->with_fragment(), "(", "%28"), ")", "%29");
  }

  void write_link(HtmlNode node, Flow& flow) {
    const auto inner = inside(node);
    const auto& text = inner.text();
    const auto target = text.empty() ? "" : target_of(node.value_of("href"));
    if (target.empty()) {
      const bool is_permalink =
          std::ranges::contains(std::array{"#", "¶", "§", "🔗", "\u200B"}, text);
      flow.add_for(inner, is_permalink ? "" : text);
      return;
    }
    if (text.size() > kLongestLabel && text.contains('\n')) {
      flow.add_block(formatted("{}\n<{}>", text, target));
      return;
    }
    flow.add_for(inner, text == target ? formatted("<{}>", target)
                                       : formatted("[{}]({})", inner.one_line(), target));
  }

  /// One with no words is decoration.
  void write_image(HtmlNode node, Flow& flow) const {
    const auto words = flow_of_text(node.value_of("alt")).text();
    if (!words.empty()) flow.add(formatted("![{}]({})", words, target_of(node.value_of("src"))));
  }

  void write_table(HtmlNode node, Flow& flow) {
    if (is_for_layout(node)) {
      write_block(node, Flow::kParagraph, flow);
      return;
    }
    MarkdownTable table;
    flow.gap(Flow::kParagraph);
    write_rows(node, table, flow);
    flow.add_block(table.text());
  }

  /// What is in no cell, such as a caption, goes before the table.
  void write_rows(HtmlNode node, MarkdownTable& table, Flow& before) {
    for (auto child = node.first_child(); child; child = child.next()) {
      const auto tag = child.tag();
      if (is_hidden(child)) continue;
      if (tag == "tr") table.begin_row();
      if (tag == "td" || tag == "th") {
        auto cell = inside(child).one_line();
        if (child.find_tag("pre")) cell = replaced(replaced(cell, "``` ", "`"), " ```", "`");
        table.add_cell(cell, number_in(child, "colspan"), number_in(child, "rowspan"));
      } else if (tag == "tr" || tag == "thead" || tag == "tbody" || tag == "tfoot") {
        write_rows(child, table, before);
      } else {
        write(child, before);
      }
    }
  }

  static constexpr std::size_t kBullets = -1UZ;

  const PageSource& source_;
  std::string base_;
  bool is_at_anchor_ = false;
  /// Unset outside any list.
  std::optional<std::size_t> next_number_;
};

}  // namespace

PageText markdown_of(HtmlNode root, const PageSource& source) {
  const auto main = root.find([](HtmlNode each) {
    return (each.tag() == "main" || each.value_of("role") == "main") && !is_hidden(each);
  });
  Writer writer(root, source);
  auto text = main && !source.keeps_all ? writer.inside(main).text() : "";
  if (text.empty()) text = writer.inside(root).text();
  const auto anchor = text.find(kAnchorMark);
  const auto title = flow_of_text(source_text(root.find_tag("head").find_tag("title")));
  return {.title = abridged(title.text(), kLongestLabel),
          .start = anchor == std::string::npos ? 0 : text.rfind('\n', anchor) + 1,
          .text = replaced(text, kAnchorMark, "")};
}

}  // namespace rein
