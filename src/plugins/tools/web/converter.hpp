// From HTML to Markdown, in a process of its own: libxml2 is slow to load, and its input is
// hostile.
#pragma once

#include <cstddef>
#include <string>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "base/fields.hpp"

namespace rein {

inline constexpr const char* kConvertPageCommand = "__convert-page";
inline constexpr std::string_view kBadPage = "BAD_PAGE";

struct PageSource {
  /// Where its links start.
  std::string url;
  std::string fragment;
  /// What the server said, if it did.
  std::string charset;
  /// Whether to keep the navigation, and what is outside the main content.
  bool keeps_all = false;

  static void describe(Fields<PageSource>& fields);
};

struct PageText {
  std::string title;
  /// Of the line to which the fragment points.
  std::size_t start = 0;
  /// A sentence on what is missing or garbled, if anything is.
  std::string flaw;
  std::string text;

  /// All but the text.
  static void describe(Fields<PageText>& fields);
};

/// The text may have bytes that are not UTF-8. The error is worded for the model.
Task<Result<PageText>> convert_page(PageSource source, std::string html, Stop stop);

/// That process. Its input and its answer are each a line of JSON, and then the bytes.
[[noreturn]] void run_page_converter();

}  // namespace rein
