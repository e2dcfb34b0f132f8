#include "plugins/tools/files/line_window.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "seams/bounded_output.hpp"

namespace rein {

void LineWindow::feed(std::string_view bytes) {
  constexpr std::size_t kKept =
      kLongestLine + 8;  // With room for a mark and a whole last character.
  while (!bytes.empty()) {
    const auto piece = bytes.substr(0, bytes.find('\n'));
    if (!full_ && seen_ + 1 >= first_) line_ += piece.substr(0, kKept - line_.size());
    length_ += piece.size();
    if (piece.size() == bytes.size()) return;
    bytes.remove_prefix(piece.size() + 1);
    end_line();
  }
}

void LineWindow::finish() {
  if (length_ > 0) end_line();
}

void LineWindow::end_line() {
  const auto length = std::exchange(length_, 0);
  if (++seen_ < first_ || full_) return;
  const auto whole = std::exchange(line_, {});
  std::string_view line = whole;
  if (seen_ == 1 && line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.ends_with('\r')) line.remove_suffix(1);
  const auto kept = head_of(line, kLongestLine);
  const bool is_cut = kept.size() < line.size();
  const auto entry = formatted("{}: {}{}\n", seen_, readable(kept),
                               is_cut ? formatted("… [cut: the line has {} bytes]", length) : "");
  has_nul_ = has_nul_ || kept.contains('\0');
  if (shown_ > 0 && text_.size() + entry.size() > (has_nul_ ? kMostBinaryBytes : kMostBytes)) {
    full_ = true;
    return;
  }
  text_ += entry;
  has_cut_lines_ = has_cut_lines_ || is_cut;
  has_other_encoding_ = has_other_encoding_ || !is_utf8(kept);
  full_ = ++shown_ == limit_;
}

}  // namespace rein
