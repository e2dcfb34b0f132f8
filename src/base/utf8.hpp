#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rein {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
inline constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

bool is_ascii(std::string_view bytes);
bool is_utf8(std::string_view bytes);

/// With U+FFFD in the place of each byte that is not part of a UTF-8 character.
std::string valid_utf8(std::string bytes);

/// The start or the end of `text`, at most `size` bytes long and cut between characters.
std::string_view head_of(std::string_view text, std::size_t size);
std::string_view tail_of(std::string_view text, std::size_t size);

/// `text`, or if it is longer than `size` bytes, its start and an ellipsis.
std::string abridged(std::string_view text, std::size_t size);
/// The same with no word cut, so that a secret in the text stays whole and can still be found.
std::string abridged_by_words(std::string_view text, std::size_t size);

}  // namespace rein
