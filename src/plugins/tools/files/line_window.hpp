#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rein {

/// Picks numbered lines out of a file that arrives in pieces, within the limits of one result.
class LineWindow {
 public:
  static constexpr std::size_t kMostLines = 2000;
  static constexpr std::size_t kLongestLine = 2000;
  static constexpr std::size_t kMostBytes = 50'000;
  /// A file with NUL bytes is seldom worth reading at length.
  static constexpr std::size_t kMostBinaryBytes = 4000;

  /// Lines count from 1.
  LineWindow(std::size_t first, std::size_t limit) : first_(first), limit_(limit) {}

  void feed(std::string_view bytes);
  /// Says that the file has ended.
  void finish();

  bool is_full() const { return full_; }
  /// The lines so far: all of the file's, after `finish`.
  std::size_t lines_seen() const { return seen_; }
  std::size_t lines_shown() const { return shown_; }

  /// Each as "N: text".
  const std::string& text() const { return text_; }
  bool has_cut_lines() const { return has_cut_lines_; }
  bool has_nul() const { return has_nul_; }
  bool has_other_encoding() const { return has_other_encoding_; }

 private:
  void end_line();

  std::size_t first_;
  std::size_t limit_;
  std::size_t seen_ = 0;
  std::size_t shown_ = 0;
  bool full_ = false;
  /// The start of the line that is arriving, and its length so far.
  std::string line_;
  std::size_t length_ = 0;
  std::string text_;
  bool has_cut_lines_ = false;
  bool has_nul_ = false;
  bool has_other_encoding_ = false;
};

}  // namespace rein
