#include "plugins/tools/web/html.hpp"

#include <libxml/HTMLparser.h>

#include "base/utf8.hpp"
#include "io/shared_library.hpp"

namespace rein {
namespace {

// clang-format off
#define REIN_XML_FUNCTIONS(F) F(xml, InitParser) F(xml, GetLastError) F(html, ReadMemory)
// clang-format on

REIN_FUNCTION_TABLE(Libxml2, REIN_XML_FUNCTIONS);

const Result<Libxml2>& loaded() {
  static const auto kLoaded = SharedLibrary::load<Libxml2>("libxml2.so.16", "libxml2 2.14");
  return kLoaded;
}

std::string_view view_of(const xmlChar* text) {
  return text ? reinterpret_cast<const char*>(text) : "";
}

const xmlAttr* attribute_of(const xmlNode* node, std::string_view name) {
  const auto* each = node && node->type == XML_ELEMENT_NODE ? node->properties : nullptr;
  while (each && view_of(each->name) != name) each = each->next;
  return each;
}

}  // namespace

std::string_view HtmlNode::tag() const {
  return node_ && node_->type == XML_ELEMENT_NODE ? view_of(node_->name) : "";
}

std::string_view HtmlNode::text() const {
  const bool is_text =
      node_ && (node_->type == XML_TEXT_NODE || node_->type == XML_CDATA_SECTION_NODE);
  return is_text ? view_of(node_->content) : "";
}

bool HtmlNode::has(std::string_view attribute) const { return attribute_of(node_, attribute); }

std::string_view HtmlNode::value_of(std::string_view attribute) const {
  const auto* found = attribute_of(node_, attribute);
  return HtmlNode(found ? found->children : nullptr).text();
}

HtmlNode HtmlNode::first_child() const { return HtmlNode(node_ ? node_->children : nullptr); }

HtmlNode HtmlNode::next() const { return HtmlNode(node_ ? node_->next : nullptr); }

HtmlNode HtmlNode::find(const std::function<bool(HtmlNode)>& fits) const {
  for (auto child = first_child(); child; child = child.next()) {
    if (child.tag().empty()) continue;
    if (const auto found = fits(child) ? child : child.find(fits)) return found;
  }
  return HtmlNode();
}

Result<> load_libxml2() {
  return loaded().transform([](const Libxml2& xml) { xml.InitParser(); });
}

HtmlDocument parse_html(std::string_view bytes, std::string charset) {
  // Left alone, the parser goes by the page's own word, and without one by windows-1252.
  if (charset.empty() && !is_ascii(bytes) && is_utf8(bytes)) charset = "utf-8";
  const auto& xml = loaded().value();
  const auto* document =
      xml.ReadMemory(bytes.begin(), static_cast<int>(bytes.size()), nullptr,
                     charset.empty() ? nullptr : charset.c_str(),
                     HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NONET |
                         HTML_PARSE_COMPACT | HTML_PARSE_HUGE);
  // The two structs begin alike, which is how libxml2 itself walks a document.
  HtmlDocument result{HtmlNode(reinterpret_cast<const xmlNode*>(document))};
  const auto* error = xml.GetLastError();
  const auto code = error ? error->code : XML_ERR_OK;
  if (code == XML_ERR_RESOURCE_LIMIT) result.cut_because = "it is nested too deeply";
  if (code == XML_ERR_NO_MEMORY) result.cut_because = "it takes too much memory";
  if (code == XML_ERR_INVALID_ENCODING && error->level == XML_ERR_FATAL)
    result.cut_because = "it has bytes that are not in its charset";
  return result;
}

}  // namespace rein
