#include "base/compression.hpp"

#include <zstd.h>

#include <memory>
#include <stdexcept>

namespace rein {
namespace {

constexpr std::size_t kLargestContent = 1U << 30U;
constexpr std::string_view kBadFrame = "BAD_FRAME";

}  // namespace

std::string compressed(std::string_view bytes) {
  // Made for each frame. Kept for each session it would outweigh the session, and a thread_local
  // one would wait for the loader's lock, which libcurl holds at the start.
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     &ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame;
  std::size_t size = 0;
  frame.resize_and_overwrite(ZSTD_compressBound(bytes.size()), [&](char* data, std::size_t room) {
    size = ZSTD_compress2(context.get(), data, room, bytes.data(), bytes.size());
    return ZSTD_isError(size) ? 0 : size;
  });
  if (ZSTD_isError(size)) throw std::runtime_error(ZSTD_getErrorName(size));
  return frame;
}

Decompressor::Decompressor() : context_(ZSTD_createDCtx(), &ZSTD_freeDCtx) {}

Result<std::string> Decompressor::read(std::string_view frame) const {
  const auto length = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (!frame.starts_with(kZstdMagic) || length > kLargestContent)
    return fail(kBadFrame, "a frame has no usable size");
  std::string bytes;
  std::size_t size = 0;
  bytes.resize_and_overwrite(length, [&](char* data, std::size_t room) {
    size = ZSTD_decompressDCtx(context_.get(), data, room, frame.data(), frame.size());
    return ZSTD_isError(size) ? 0 : size;
  });
  if (ZSTD_isError(size)) return fail(kBadFrame, "{}", std::string_view(ZSTD_getErrorName(size)));
  return bytes;
}

}  // namespace rein
