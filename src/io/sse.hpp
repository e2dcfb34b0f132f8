#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/duration.hpp"

namespace rein {

/// Splits a stream of server-sent events, however its bytes are cut.
class SseParser {
 public:
  /// The views last until the next call on the parser.
  struct Event {
    std::string_view name;
    std::string_view data;
  };

  void feed(std::string_view bytes);
  /// The next complete event. One that is still open when the stream ends is never given.
  std::optional<Event> next();

  /// The id of the last complete event that had one, after which a stream can be resumed.
  const std::string& last_id() const { return last_id_; }
  /// How long the server has asked to be left alone before that.
  std::optional<Duration> retry() const { return retry_; }
  /// The bytes that are held for an event that is still open.
  std::size_t held() const { return buffer_.size() - start_ + data_.size(); }

 private:
  std::optional<std::string_view> next_line();
  void take_field(std::string_view line);

  std::string buffer_;
  /// Where the next line starts, and how far it is known to have no end.
  std::size_t start_ = 0;
  std::size_t searched_ = 0;
  bool after_cr_ = false;
  bool is_first_line_ = true;
  bool dispatched_ = false;
  std::string name_;
  std::string data_;
  std::string id_;
  std::string last_id_;
  std::optional<Duration> retry_;
};

}  // namespace rein
