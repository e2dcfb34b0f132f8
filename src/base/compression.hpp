#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein {

inline constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";

/// One zstd frame, with its size and a checksum.
std::string compressed(std::string_view bytes);
/// The content of exactly one such frame, of up to 1 GiB. The error is a clause that says why not.
Result<std::string> decompressed(std::string_view frame);

}  // namespace rein
