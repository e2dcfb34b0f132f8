#include "plugins/tools/web/flow.hpp"

#include <array>
#include <utility>

#include "base/text.hpp"

namespace rein {
namespace {

std::string fence_for(std::string_view code, std::size_t least) {
  std::size_t run = 0;
  for (const char each : code) {
    run = each == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  std::string fence(least, '`');
  return fence;
}

}  // namespace

void Flow::add_text(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  std::size_t word = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_wide = text.substr(i).starts_with(kNoBreakSpace);
    if (static_cast<unsigned char>(text[i]) > ' ' && !is_wide) continue;
    add(text.substr(word, i - word));
    gap(kSpace);
    i += is_wide ? 1 : 0;
    word = i + 1;
  }
  add(text.substr(word));
}

void Flow::add(std::string_view markup) {
  constexpr std::array<std::string_view, 4> kGaps{"", " ", "\n", "\n\n"};
  if (markup.empty()) return;
  if (text_.empty()) leading_ = std::exchange(due_, kNone);
  text_ += kGaps.at(std::exchange(due_, kNone));
  text_ += markup;
}

void Flow::add_block(std::string_view markup, Gap gap) {
  this->gap(gap);
  add(markup);
  this->gap(gap);
}

void Flow::add_for(const Flow& inner, std::string_view markup) {
  gap(inner.leading_);
  add(markup);
  gap(inner.due_);
}

std::string Flow::one_line() const {
  if (!text_.contains('\n')) return text_;
  Flow line;
  for (const auto each : split(text_, '\n')) {
    line.add(trimmed(each));
    line.gap(kSpace);
  }
  return line.text_;
}

std::string prefixed(std::string_view text, std::string_view first, std::string_view rest) {
  std::string result;
  for (const auto line : split(text, '\n')) {
    if (!result.empty()) result += '\n';
    const auto later = line.empty() ? trimmed(rest) : rest;
    result += result.empty() ? first : later;
    result += line;
  }
  return result;
}

std::string code_span(std::string_view code) {
  if (code.empty()) return "";
  const std::string_view space = code.starts_with('`') || code.ends_with('`') ? " " : "";
  return formatted("{0}{1}{2}{1}{0}", fence_for(code, 1), space, code);
}

std::string code_block(std::string_view code, std::string_view language) {
  if (trimmed(code).empty()) return "";
  code = code.substr(0, code.find_last_not_of(" \t\n") + 1);
  code.remove_prefix(code.find_first_not_of('\n'));
  return formatted("{0}{1}\n{2}\n{0}", fence_for(code, 3), language, code);
}

}  // namespace rein
