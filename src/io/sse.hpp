#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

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

 private:
  std::optional<std::string_view> next_line();

  std::string buffer_;
  /// Where the next line starts, and how far it is known to have no end.
  std::size_t start_ = 0;
  std::size_t searched_ = 0;
  bool after_cr_ = false;
  bool is_first_line_ = true;
  bool dispatched_ = false;
  std::string name_;
  std::string data_;
};

}  // namespace rein
