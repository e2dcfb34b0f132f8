#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.hpp"

struct ZSTD_DCtx_s;

namespace rein {

inline constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";

/// One zstd frame, with its size and a checksum.
std::string compressed(std::string_view bytes);

/// Making one costs more than a small frame does, so keep it for many.
class Decompressor {
 public:
  Decompressor();
  /// The content of exactly one such frame, of up to 1 GiB. The error is a clause that says why
  /// not.
  Result<std::string> read(std::string_view frame) const;

 private:
  std::shared_ptr<ZSTD_DCtx_s> context_;
};

inline Result<std::string> decompressed(std::string_view frame) {
  return Decompressor().read(frame);
}

}  // namespace rein
