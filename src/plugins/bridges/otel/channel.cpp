#include "plugins/bridges/otel/channel.hpp"

#include <zlib.h>

#include <array>

#include "async/clock.hpp"
#include "async/offload.hpp"
#include "base/ids.hpp"
#include "plugins/bridges/otel/otlp.hpp"

namespace rein::otel {
namespace {

constexpr int kMostTries = 5;
constexpr Duration kFirstPause = std::chrono::seconds(1);
constexpr Duration kLongestPause = std::chrono::minutes(1);
constexpr std::array kPassingStatuses{429, 502, 503, 504};
constexpr std::size_t kLongestAnswer = 64U << 10U;

Result<std::string> gzipped(std::string bytes) {
  constexpr int kWithGzipHeader = 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kWithGzipHeader, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    return fail(kInternal, "There is no memory to compress them.");
  std::string out(::deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  ::deflate(&stream, Z_FINISH);  // With that much room, one call does it all.
  out.resize(stream.total_out);
  ::deflateEnd(&stream);
  return out;
}

/// Between half of it and all, so that many processes do not come back together.
Duration jittered(Duration pause) {
  return (pause + Duration(random_bits() % static_cast<std::uint64_t>(pause.count()))) / 2;
}

}  // namespace

Channel::Channel(Scope& scope, Http& http, Destination to, Backlog& backlog, Duration exit_wait)
    : scope_(scope),
      http_(http),
      to_(std::move(to)),
      backlog_(backlog),
      on_exit_(scope.stop().token(), [this, exit_wait] {
        exit_timer_.emplace(exit_wait, [this] { out_of_time_.request({StopCause::kTimeout}); });
      }) {
  to_.headers.emplace_back("Content-Type",
                           to_.is_json ? "application/json" : "application/x-protobuf");
  if (to_.is_gzipped) to_.headers.emplace_back("Content-Encoding", "gzip");
}

void Channel::wake() {
  if (!std::exchange(is_sending_, true)) scope_.spawn(send_backlog());
  if (backlog_.has_full_batch()) added_.notify();
}

Task<> Channel::send_backlog() {
  while (!backlog_.is_empty() && !out_of_time_.stop().requested()) {
    const Deadline due(to_.interval, scope_.stop());
    co_await added_.until([this] { return backlog_.has_full_batch(); }, due.stop());
    const auto refusal = co_await deliver(backlog_.take());
    // One line for an outage, however long it is.
    if (refusal && !is_failing_)
      scope_.report(
          {.message = formatted("Some {} were not exported. {}", to_.signal, refusal->cause)});
    is_failing_ = refusal.has_value();
  }
  is_sending_ = false;
}

Task<std::optional<Channel::Refusal>> Channel::deliver(
    std::move_only_function<JsonObject()> make_request) {
  const auto body = co_await offload([&]() -> Result<std::string> {
    auto bytes = to_.is_json ? json_text(make_request()) : to_protobuf(make_request());
    if (to_.is_gzipped) return gzipped(std::move(bytes));
    return bytes;
  });
  if (!body) co_return Refusal{body.error().message};
  auto pause = kFirstPause;
  for (int tries = 1;; ++tries, pause *= 2) {
    const bool is_last = tries == kMostTries || scope_.stop().requested();
    auto refusal = co_await post(*body);
    if (!refusal || !refusal->may_pass || is_last) co_return refusal;
    co_await sleep(std::clamp(refusal->retry_after, jittered(pause), kLongestPause), scope_.stop());
  }
}

Task<std::optional<Channel::Refusal>> Channel::post(std::string body) {
  const auto stop = out_of_time_.stop();
  HttpRequest request{
      .url = to_.url, .headers = to_.headers, .body = std::move(body), .time_limit = to_.timeout};
  const auto response = co_await http_.send(std::move(request), stop);
  if (!response && stop.requested())
    co_return Refusal{
        "The collector had not answered at the end. exitWait in this row gives it longer."};
  if (!response) {
    co_return Refusal{response.error().message + " Check the collector and its OTEL_ endpoint.",
                      response.error().code == kTransport};
  }
  co_await read_body(**response, kLongestAnswer, stop);  // So that the connection is kept.
  const auto status = (*response)->status();
  if (status / 100 == 2) co_return std::nullopt;
  co_return Refusal{
      formatted("The collector answered {}. Check its OTEL_ endpoint, protocol and headers.",
                status),
      std::ranges::contains(kPassingStatuses, status),
      (*response)->header("retry-after").and_then(parse_duration).value_or(Duration())};
}

}  // namespace rein::otel
