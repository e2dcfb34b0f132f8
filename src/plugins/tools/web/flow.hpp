#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace rein {

/// Text that is laid out as a browser would: runs of white space collapse, and so do the gaps
/// between blocks. Nothing is written for a gap until text follows it.
class Flow {
 public:
  enum Gap : std::uint8_t { kNone, kSpace, kLine, kParagraph };

  /// From a document, with its control characters left out.
  void add_text(std::string_view text);
  /// As it is.
  void add(std::string_view markup);
  void add_block(std::string_view markup, Gap gap = kParagraph);
  /// `markup` in the place of `inner`, with the gaps that were at its ends.
  void add_for(const Flow& inner, std::string_view markup);
  void gap(Gap gap) { due_ = std::max(due_, gap); }

  const std::string& text() const { return text_; }
  std::string one_line() const;

 private:
  std::string text_;
  Gap leading_ = kNone;
  Gap due_ = kNone;
};

/// With `first` before its first line, and `rest` before the others.
std::string prefixed(std::string_view text, std::string_view first, std::string_view rest);

/// Between more backticks than it has in a row.
std::string code_span(std::string_view code);
std::string code_block(std::string_view code, std::string_view language);

}  // namespace rein
