// An HTML document through libxml2. For the converter's process alone, which frees nothing.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.hpp"

struct _xmlNode;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

namespace rein {

/// An element, a piece of text, or nothing.
class HtmlNode {
 public:
  explicit HtmlNode(const _xmlNode* node = nullptr) : node_(node) {}
  explicit operator bool() const { return node_ != nullptr; }

  /// In lower case. Empty for what is no element.
  std::string_view tag() const;
  /// Empty for what is not text.
  std::string_view text() const;
  bool has(std::string_view attribute) const;
  /// Empty if it has none.
  std::string_view value_of(std::string_view attribute) const;

  HtmlNode first_child() const;
  HtmlNode next() const;
  /// The first under it that fits, in the order of the document.
  HtmlNode find(const std::function<bool(HtmlNode)>& fits) const;
  HtmlNode find_tag(std::string_view name) const {
    return find([name](HtmlNode each) { return each.tag() == name; });
  }

 private:
  const _xmlNode* node_;
};

struct HtmlDocument {
  HtmlNode root;
  /// Why the parser gave up before the end, as a clause. Empty if it did not.
  std::string cut_because;
};

Result<> load_libxml2();
/// Only once it is loaded. `charset` is what the server said, if it did.
HtmlDocument parse_html(std::string_view bytes, std::string charset);

}  // namespace rein
