#include "io/sse.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <utility>

#include "base/utf8.hpp"

namespace rein {

void SseParser::feed(std::string_view bytes) {
  buffer_.erase(0, start_);
  searched_ -= std::exchange(start_, 0);
  buffer_ += bytes;
}

std::optional<std::string_view> SseParser::next_line() {
  const std::string_view buffer = buffer_;
  if (start_ < buffer.size() && std::exchange(after_cr_, false) && buffer[start_] == '\n') {
    searched_ = ++start_;
  }
  const auto lf = buffer.find('\n', searched_);
  const auto end = std::min(lf, buffer.substr(0, lf).find('\r', searched_));
  if (end == std::string_view::npos) {
    searched_ = buffer.size();
    return std::nullopt;
  }
  auto line = buffer.substr(start_, end - start_);
  after_cr_ = buffer[end] == '\r';
  searched_ = start_ = end + 1;
  if (std::exchange(is_first_line_, false) && line.starts_with(kByteOrderMark)) {
    line.remove_prefix(kByteOrderMark.size());
  }
  return line;
}

void SseParser::take_field(std::string_view line) {
  const auto field = line.substr(0, line.find(':'));
  auto value = line.substr(std::min(line.size(), field.size() + 1));
  if (value.starts_with(' ')) value.remove_prefix(1);
  if (field == "data") {
    data_.append(value).push_back('\n');
  } else if (field == "event") {
    name_ = value;
  } else if (field == "id" && !value.contains('\0')) {
    id_ = value;
  } else if (field == "retry") {
    std::uint32_t milliseconds = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), milliseconds);
    if (error == std::errc() && end == value.end()) retry_ = Duration(milliseconds);
  }
}

std::optional<SseParser::Event> SseParser::next() {
  if (std::exchange(dispatched_, false)) {
    name_.clear();
    data_.clear();
  }
  while (const auto line = next_line()) {
    if (line->empty()) last_id_ = id_;
    if (line->empty() && !data_.empty()) {
      dispatched_ = true;
      return Event{name_, std::string_view(data_).substr(0, data_.size() - 1)};
    }
    if (line->empty()) name_.clear();
    take_field(*line);
  }
  return std::nullopt;
}

}  // namespace rein
