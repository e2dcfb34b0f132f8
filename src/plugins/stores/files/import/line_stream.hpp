#pragma once

#include <zstd.h>

#include <memory>
#include <optional>
#include <string>

#include "base/file.hpp"
#include "base/result.hpp"

namespace rein {

/// The lines of a file that is plain text, or any series of zstd frames. It blocks.
class LineStream {
 public:
  explicit LineStream(File file) : file_(std::move(file)) {}

  /// The next line that is not blank, trimmed. It lasts until the next call. Nothing at the end.
  /// The error is a clause.
  Result<std::optional<std::string_view>> next();
  /// Of the last line, from 1.
  std::size_t number() const { return number_; }
  /// At the end: whether the file stops within a frame.
  bool is_torn() const { return is_in_frame_; }

 private:
  /// False at the end.
  Result<bool> fill();

  File file_;
  std::optional<bool> is_compressed_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  std::string raw_;
  std::size_t raw_used_ = 0;
  bool is_in_frame_ = false;
  bool may_have_output_ = false;
  std::string text_;
  std::size_t start_ = 0;
  std::size_t number_ = 0;
};

}  // namespace rein
