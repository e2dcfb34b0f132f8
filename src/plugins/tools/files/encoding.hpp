#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein {

inline constexpr std::string_view kEncodingHelp =
    "Its encoding if not UTF-8, such as CP1252, GBK or UTF-16.";

/// How the bytes of one file become text and back. Nothing is guessed: with no encoding named, or
/// with UTF-8, bytes pass as they are, valid or not.
class Encoding {
 public:
  /// `content` is the file's start. UTF-16 and UTF-32 take their byte order from its mark.
  Encoding(const std::optional<std::string>& name, std::string_view content);

  bool converts() const { return !name_.empty(); }

  Result<std::string> decode(std::string bytes) const;
  Result<std::string> encode(std::string text) const;

  /// Refuses to put UTF-8 into a file that is something else, unless the caller named an encoding.
  Result<> check_mixing(std::string_view content, std::string_view added) const;

 private:
  std::string name_;
  bool is_named_;
};

}  // namespace rein
