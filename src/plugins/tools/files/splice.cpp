#include "plugins/tools/files/splice.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/text.hpp"
#include "plugins/tools/files/nearest_lines.hpp"
#include "plugins/tools/files/target.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostPlacesNamed = 10;
/// How far past deleted lines to look for one that stays, which keeps a large edit linear.
constexpr std::ptrdiff_t kLookAhead = 200;
constexpr auto kNowhere = std::string_view::npos;

std::string with_lf(std::string_view text) { return replaced(text, "\r\n", "\n"); }

/// `std::string::find` can take quadratic time, and `memmem` cannot.
std::size_t find(std::string_view text, std::string_view wanted, std::size_t from) {
  const void* found =
      ::memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found ? static_cast<std::size_t>(static_cast<const char*>(found) - text.data()) : kNowhere;
}

/// Names the lines of the first few matches, which it is given in order.
class Places {
 public:
  explicit Places(std::string_view text) : text_(text) {}

  void add(std::size_t position) {
    if (++count_ > kMostPlacesNamed) return;
    line_ += static_cast<std::size_t>(
        std::ranges::count(text_.substr(counted_, position - counted_), '\n'));
    counted_ = position;
    lines_.push_back(std::to_string(line_));
  }

  std::size_t count() const { return count_; }
  std::string words() const {
    return formatted("line{} {}{}", count_ == 1 ? "" : "s", joined(lines_, ", "),
                     count_ > kMostPlacesNamed ? " and more" : "");
  }

 private:
  std::string_view text_;
  std::size_t count_ = 0;
  std::size_t counted_ = 0;
  std::size_t line_ = 1;
  std::vector<std::string> lines_;
};

/// Walks the real text in step with its copy that has only LF.
class Walk {
 public:
  Walk(std::string_view text, bool hides_cr) : text_(text), hides_cr_(hides_cr) {}

  /// The real bytes of the copy's next `size`.
  std::string_view take(std::size_t size) {
    const auto start = position_;
    while (hides_cr_ && size > 0) {
      const auto plain = std::min(size, text_.substr(position_, size).find('\r'));
      position_ += plain;
      size -= plain;
      if (size == 0) break;
      position_ += text_.substr(position_).starts_with("\r\n") ? 2U : 1U;
      --size;
    }
    position_ += size;
    return text_.substr(start, position_ - start);
  }

  /// Whether the line here ends in CRLF, or the one before it if this one has no end.
  bool line_is_crlf() {
    if (!hides_cr_) return false;
    if (line_end_ < position_ || !has_looked_) line_end_ = text_.find('\n', position_);
    has_looked_ = true;
    const auto end = line_end_ == kNowhere ? last_end_ : line_end_;
    return end != kNowhere && end > 0 && text_[end - 1] == '\r';
  }

  std::string_view rest() const { return text_.substr(position_); }

 private:
  std::string_view text_;
  bool hides_cr_;
  std::size_t position_ = 0;
  bool has_looked_ = false;
  std::size_t line_end_ = 0;
  std::size_t last_end_ = text_.rfind('\n');
};

struct Line {
  std::string_view text;
  bool is_crlf = false;
};

/// The lines of `text` that have an end.
std::vector<Line> ended_lines(std::string_view text) {
  std::vector<Line> lines;
  for (auto line : split(text.substr(0, text.rfind('\n') + 1), '\n')) {
    const bool is_crlf = line.ends_with('\r');
    lines.push_back({line.substr(0, line.size() - (is_crlf ? 1 : 0)), is_crlf});
  }
  return lines;
}

/// Appends `to`, which has only LF, with the line ends of `old`, the real text that it replaces.
void append_with_line_ends(std::string& out, std::string_view to, std::string_view old,
                           bool is_crlf) {
  const auto old_lines = ended_lines(old);
  auto unmatched = old_lines.begin();
  const auto new_lines = split(to.substr(0, to.rfind('\n') + 1), '\n');
  for (std::size_t i = 0; i < new_lines.size(); ++i) {
    const auto horizon = std::ranges::next(unmatched, kLookAhead, old_lines.end());
    // With as many lines as before they pair off. Otherwise a line is known by its text.
    const auto same = new_lines.size() == old_lines.size()
                          ? old_lines.begin() + static_cast<std::ptrdiff_t>(i)
                          : std::ranges::find(unmatched, horizon, new_lines[i], &Line::text);
    if (same != horizon) {
      is_crlf = same->is_crlf;
      unmatched = same + 1;
    }
    out.append(new_lines[i]).append(is_crlf ? "\r\n" : "\n");
  }
  out += to.substr(to.rfind('\n') + 1);
}

}  // namespace

Result<Spliced> splice(std::string_view text, const Replacement& replacement) {
  // An edit of nothing but line ends, or of a CR that stands alone, means its bytes as they are.
  const bool is_literal =
      with_lf(replacement.from) == with_lf(replacement.to) || replacement.from.ends_with('\r');
  const bool hides_cr = !is_literal && text.contains("\r\n");
  const auto from = is_literal ? std::string(replacement.from) : with_lf(replacement.from);
  const auto to = is_literal ? std::string(replacement.to) : with_lf(replacement.to);
  const auto copy = hides_cr ? with_lf(text) : std::string();
  const std::string_view view = hides_cr ? copy : text;

  auto at = find(view, from, 0);
  if (at == kNowhere) return fail("FS_EDIT_NOT_FOUND", "{}", explain_miss(view, from));
  if (!replacement.all && find(view, from, at + 1) != kNowhere) {
    Places places(view);
    for (; at != kNowhere && places.count() <= kMostPlacesNamed; at = find(view, from, at + 1))
      places.add(at);
    return fail(
        "FS_AMBIGUOUS_EDIT",
        "old_string matches more than once, at {}, so nothing was changed. Add lines around "
        "it until it matches once, or set replace_all.",
        places.words());
  }

  Places places(view);
  Walk walk(text, hides_cr);
  std::string result;
  result.reserve(text.size() + (2 * to.size()));
  for (std::size_t done = 0; at != kNowhere; at = find(view, from, done)) {
    places.add(at);
    result += walk.take(at - done);
    const bool is_crlf = walk.line_is_crlf();
    const auto old = walk.take(from.size());
    append_with_line_ends(result, to, hides_cr ? old : std::string_view(), is_crlf);
    done = at + from.size();
    if (result.size() > 2 * kLargestWholeFile) {
      return fail("FS_TOO_LARGE", "The file would grow past {} MiB, so nothing was changed.",
                  kLargestWholeFile >> 19U);
    }
  }
  result += walk.rest();
  return Spliced{std::move(result), places.count(), places.words()};
}

}  // namespace rein
