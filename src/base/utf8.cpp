#include "base/utf8.hpp"

#include <algorithm>
#include <boost/nowide/utf/utf.hpp>

namespace rein {
namespace {

using Utf8 = boost::nowide::utf::utf_traits<char>;
constexpr std::size_t kMostTrailBytes = 3;

/// The length of the longest start of `bytes` that is UTF-8.
std::size_t valid_length(std::string_view bytes) {
  constexpr std::size_t kStride = 32;
  std::size_t length = 0;
  while (length < bytes.size()) {
    const auto stride = bytes.substr(length, kStride);
    const auto stride_end = length + stride.size();
    if (is_ascii(stride)) length = stride_end;
    while (length < stride_end) {
      const char* next = bytes.data() + length;
      const auto point = Utf8::decode(next, bytes.data() + bytes.size());
      if (!boost::nowide::utf::is_valid_codepoint(point)) return length;
      length = static_cast<std::size_t>(next - bytes.data());
    }
  }
  return length;
}

}  // namespace

bool is_ascii(std::string_view bytes) {
  unsigned char seen = 0;
  for (const char byte : bytes) seen |= static_cast<unsigned char>(byte);
  return seen < 0x80;
}

bool is_utf8(std::string_view bytes) { return valid_length(bytes) == bytes.size(); }

std::string valid_utf8(std::string bytes) {
  std::string_view rest = bytes;
  auto length = valid_length(rest);
  if (length == rest.size()) return bytes;
  std::string text;
  for (; length < rest.size(); length = valid_length(rest)) {
    text.append(rest.substr(0, length)).append(kReplacementCharacter);
    rest.remove_prefix(length + 1);
  }
  text += rest;
  return text;
}

std::string_view head_of(std::string_view text, std::size_t size) {
  if (text.size() <= size) return text;
  for (std::size_t i = 0; i < kMostTrailBytes && size > 0 && Utf8::is_trail(text[size]); ++i)
    --size;
  return text.substr(0, size);
}

std::string_view tail_of(std::string_view text, std::size_t size) {
  if (text.size() <= size) return text;
  text.remove_prefix(text.size() - size);
  for (std::size_t i = 0; i < kMostTrailBytes && !text.empty() && Utf8::is_trail(text[0]); ++i) {
    text.remove_prefix(1);
  }
  return text;
}

std::string abridged_by_words(std::string_view text, std::size_t size) {
  if (text.size() <= size) return std::string(text);
  return std::string(text.substr(0, text.find_last_of(" \n\",", size) + 1)) + "…";
}

std::string abridged(std::string_view text, std::size_t size) {
  return std::string(head_of(text, size)) + (text.size() > size ? "…" : "");
}

}  // namespace rein
