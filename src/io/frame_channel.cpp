#include "io/frame_channel.hpp"

#include <array>
#include <cstring>

namespace rein {
namespace {

using Lengths = std::array<std::uint32_t, 2>;

constexpr std::size_t kLargestHead = 16U << 20U;
constexpr std::size_t kLargestBody = 1U << 30U;
/// A body up to this size goes in one write with its head.
constexpr std::size_t kSmallBody = 128U << 10U;

}  // namespace

std::optional<Json> parse_raw_json(std::string_view text) {
  boost::system::error_code error;
  auto value = boost::json::parse(text, error, {}, {.allow_invalid_utf8 = true});
  if (error) return std::nullopt;
  return std::optional<Json>(std::in_place, std::move(value));
}

std::string FrameChannel::encode(const Json& head, std::size_t body_size) {
  const auto text = boost::json::serialize(head);
  const Lengths lengths{static_cast<std::uint32_t>(text.size()),
                        static_cast<std::uint32_t>(body_size)};
  return std::string(reinterpret_cast<const char*>(lengths.data()), sizeof lengths) + text;
}

Task<bool> FrameChannel::fill(std::size_t size, Stop stop) {
  if (size > kSmallBody) unread_.reserve(size + kSmallBody);
  while (unread_.size() < size) {
    const auto bytes = co_await socket_.read(stop);
    if (!bytes || bytes->empty()) co_return false;
    unread_ += *bytes;
  }
  co_return true;
}

Task<std::optional<Frame>> FrameChannel::receive(Stop stop) {
  Lengths lengths{};
  if (!co_await fill(sizeof lengths, stop)) co_return std::nullopt;
  std::memcpy(lengths.data(), unread_.data(), sizeof lengths);
  const auto [head_size, body_size] = lengths;
  const auto body_start = sizeof lengths + head_size;
  if (head_size > kLargestHead || body_size > kLargestBody ||
      !co_await fill(body_start + body_size, stop))
    co_return std::nullopt;
  auto head = parse_raw_json(std::string_view(unread_).substr(sizeof lengths, head_size));
  if (!head) co_return std::nullopt;
  Frame frame{std::move(*head), unread_.substr(body_start, body_size)};
  unread_.erase(0, body_start + body_size);
  if (body_size > kSmallBody) unread_.shrink_to_fit();
  co_return frame;
}

Task<bool> FrameChannel::send(Json head, std::string_view body) {
  co_await sent_.until([this] { return !is_sending_; });
  is_sending_ = true;
  auto opening = encode(head, body.size());
  if (body.size() <= kSmallBody) opening += std::exchange(body, {});
  const bool sent = co_await socket_.write(opening, {}) && co_await socket_.write(body, {});
  is_sending_ = false;
  sent_.notify();
  co_return sent;
}

}  // namespace rein
