#pragma once

#include <cstddef>
#include <format>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rein {

std::string formatted_from(std::string_view pattern, std::format_args args);

/// `std::format`, with the formatter compiled once instead of in every file.
template <class... Args>
std::string formatted(std::format_string<const Args&...> pattern, const Args&... args) {
  return formatted_from(pattern.get(), std::make_format_args(args...));
}

/// Without ASCII white space at either end.
std::string_view trimmed(std::string_view text);

/// With ASCII letters in lower case.
std::string lowered(std::string_view text);

std::string joined(const std::vector<std::string>& parts, std::string_view separator);

std::string replaced(std::string_view text, std::string_view from, std::string_view to);

/// The pieces between separators. A final separator ends the last piece and adds no empty one.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Markdown without its fenced blocks and spans of code.
std::string without_code(std::string_view markdown);

/// A fenced block of Markdown, which nothing in `text` can close.
std::string fenced(std::string_view text, std::string_view language = "");

/// "1 line", "2 lines".
std::string counted(std::size_t count, std::string_view noun);

/// The candidate that `name` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view name,
                                   const std::vector<std::string>& candidates);

/// The end of an error about an unknown name: the nearest valid one, and the list of them.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace rein
