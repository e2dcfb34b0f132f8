#include "plugins/stores/files/import/line_stream.hpp"

#include "base/compression.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "plugins/stores/files/log_format.hpp"

namespace rein {
namespace {

constexpr std::size_t kPiece = 256U << 10U;
constexpr std::size_t kLongestLine = 256U << 20U;

}  // namespace

Result<bool> LineStream::fill() {
  if (raw_used_ == raw_.size() && !may_have_output_) {
    auto more = file_.read(kPiece);
    if (!more) return storage_error(more.error());
    if (more->empty()) return false;
    raw_ = std::move(*more);
    raw_used_ = 0;
  }
  if (!is_compressed_) is_compressed_ = raw_.starts_with(kZstdMagic);
  if (!*is_compressed_) {
    text_ += std::exchange(raw_, {});
    return true;
  }
  std::size_t wanted = 0;
  const auto held = text_.size();
  text_.resize_and_overwrite(held + kPiece, [&](char* data, std::size_t room) {
    ZSTD_inBuffer in{raw_.data(), raw_.size(), raw_used_};
    ZSTD_outBuffer out{data, room, held};
    wanted = ZSTD_decompressStream(context_.get(), &out, &in);
    raw_used_ = in.pos;
    may_have_output_ = wanted != 0 && out.pos == room;
    return ZSTD_isError(wanted) ? held : out.pos;
  });
  if (ZSTD_isError(wanted))
    return fail(kLogDamaged, "{}", std::string_view(ZSTD_getErrorName(wanted)));
  is_in_frame_ = wanted != 0;
  return true;
}

Result<std::optional<std::string_view>> LineStream::next() {
  for (auto searched = start_;;) {
    auto end = text_.find('\n', searched);
    if (end == std::string::npos) {
      text_.erase(0, std::exchange(start_, 0));
      if (text_.size() > kLongestLine)
        return fail(kLogDamaged, "a line is over {} MiB", kLongestLine >> 20U);
      end = searched = text_.size();
      const auto has_more = fill();
      if (!has_more) return fail(has_more.error());
      if (*has_more) continue;
      if (text_.empty()) return std::nullopt;
    }
    auto line = std::string_view(text_).substr(start_, end - start_);
    searched = start_ = std::min(end + 1, text_.size());
    if (++number_ == 1 && line.starts_with(kByteOrderMark))
      line.remove_prefix(kByteOrderMark.size());
    if (!trimmed(line).empty()) return trimmed(line);
  }
}

}  // namespace rein
