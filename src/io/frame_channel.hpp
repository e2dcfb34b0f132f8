#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "io/socket.hpp"

namespace rein {

/// JSON, and bytes that travel beside it unescaped.
struct Frame {
  Json head;
  std::string body;
};

/// Frames on a stream: two 32-bit lengths, the head and the body. Strings in a head keep bytes that
/// are not UTF-8, since paths may have them.
class FrameChannel {
 public:
  explicit FrameChannel(File socket) : socket_(std::move(socket)) {}

  /// Nothing once the stream has ended or broken the format, or on `stop`. For one task at a time.
  Task<std::optional<Frame>> receive(Stop stop);
  /// False if the other end is gone. Any number of tasks may send.
  Task<bool> send(Json head, std::string_view body = {});

  static std::string encode(const Json& head, std::size_t body_size);

 private:
  Task<bool> fill(std::size_t size, Stop stop);

  Socket socket_;
  std::string unread_;
  bool is_sending_ = false;
  Condition sent_;
};

/// `parse_json`, for text that may hold bytes that are not UTF-8.
std::optional<Json> parse_raw_json(std::string_view text);

}  // namespace rein
