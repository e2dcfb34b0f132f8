// One POST for each message. An answer is JSON, or a stream of events that ends with it.
#include "async/clock.hpp"
#include "plugins/bridges/mcp/wire/endpoint.hpp"
#include "plugins/bridges/mcp/wire/mirrored_headers.hpp"
#include "plugins/bridges/mcp/wire/transport.hpp"

namespace rein::mcp {
namespace {

constexpr Duration kTimeToLeave = std::chrono::seconds(1);
constexpr Duration kPostLimit = std::chrono::seconds(30);
constexpr Duration kUsualRetry{500};
constexpr Duration kShortestRetry{50};
constexpr Duration kLongestRetry = std::chrono::seconds(30);
/// Of tries in a row that bring no event.
constexpr int kMostResumptions = 3;
constexpr int kMostListens = 10;

/// A stream of events, across the connections that carry it.
struct EventStream {
  /// The request whose answer ends it, if any.
  std::optional<std::int64_t> id;
  std::optional<RpcResult> result;
  std::string last_event;
  Duration retry = kUsualRetry;
  int idle_tries = 0;

  Duration pause() const {
    return std::min(std::max(retry, kShortestRetry) * (1 << idle_tries), kLongestRetry);
  }
};

class StreamableHttp final : public Transport {
 public:
  StreamableHttp(Endpoint& endpoint, RpcOptions handlers)
      : endpoint_(endpoint), peer_(with_mcp_cancel(std::move(handlers))) {
    posting_.spawn(post_outgoing());
  }

  Task<Answer> call(Request request, Stop stop) override {
    if (stop.requested()) co_return cancelled();
    const EitherStop either(stop, closing_.stop());
    const auto id = ++last_id_;
    auto answer = co_await exchange(std::move(request), id, either.stop());
    if (answer || !either.stop().requested()) co_return answer;
    if (!stop.requested()) co_return fail(kBroken, "The connection was closed.");
    // In the modern revision, hanging up says it.
    if (!is_modern() && !version_.empty())
      peer_.notify("notifications/cancelled", JsonObject{{"requestId", id}});
    co_return cancelled();
  }

  Task<Result<>> confirm(Stop stop) override {
    const auto posted =
        co_await post(R"({"jsonrpc":"2.0","method":"notifications/initialized"})", std::move(stop));
    if (!posted) co_return posted;
    // A server drops what it has to say until that stream is open. Sent first, it gets the
    // connection that is already made, and the lists then take a round trip before any call.
    listening_.spawn(listen());
    co_await yield();
    co_return {};
  }

  void use_version(std::string_view version) override { version_ = version; }
  bool is_open() const override { return !is_lost_ && !peer_.is_closed(); }

  Task<> close() override {
    peer_.close("The connection was closed.");
    closing_.request({.kind = StopCause::kDisposed});
    const Timer patience(kTimeToLeave, [this] { leaving_.request({.kind = StopCause::kTimeout}); });
    co_await listening_.drain();
    co_await posting_.drain();
    co_await peer_.drain();
    if (!session_.empty() && !is_lost_)
      std::ignore = co_await send({.method = "DELETE"}, leaving_.stop());
  }

 private:
  bool is_modern() const { return version_ == kModernVersion; }

  Task<Result<Response>> send(HttpRequest request, Stop stop) {
    if (!version_.empty()) request.headers.emplace_back("MCP-Protocol-Version", version_);
    if (!session_.empty()) request.headers.emplace_back("Mcp-Session-Id", session_);
    return endpoint_.send(endpoint_.url(), std::move(request), std::move(stop));
  }

  Task<Answer> exchange(Request request, std::int64_t id, Stop stop) {
    auto headers = is_modern() ? mirrored_headers(request) : HttpHeaders();
    const bool is_opening = request.method == "initialize";
    auto body = json_text(JsonObject{{"jsonrpc", "2.0"},
                                     {"id", id},
                                     {"method", request.method},
                                     {"params", std::move(request.params)}});
    const auto response = co_await send(post_of(std::move(body), std::move(headers)), stop);
    if (!response) co_return broken(response.error());
    if (is_opening) session_ = (*response)->header("mcp-session-id").value_or("");
    EventStream stream{.id = id};
    const auto read = is_event_stream(**response) ? co_await follow(**response, stream, stop)
                                                  : co_await read_whole(**response, stream, stop);
    if (!stream.result) co_return broken(read.error());
    co_return Answer(std::in_place, std::move(*stream.result));
  }

  static std::unexpected<Error> broken(const Error& error) {
    return error.code == kTransport ? fail(kBroken, "{}", error.message) : fail(error);
  }

  /// Fails unless the stream has its result.
  Task<Result<>> read_whole(HttpResponse& response, EventStream& stream, Stop stop) {
    const auto status = response.status();
    const auto body = co_await read_body(response, kLargestMessage + 1, stop);
    if (body.size() > kLargestMessage) co_return too_large();
    // Many servers say it with 400, where the specification has 404.
    if (!session_.empty() &&
        (status == 404 || (status == 400 && lowered(body).contains("session")))) {
      is_lost_ = true;
      co_return fail(kSessionGone, "It has forgotten the session. Try again.");
    }
    const auto message = parse_message(body).value_or(Json());
    if (is_success(status)) {
      take(message, stream);
    } else if (const auto& error = member(message, "error"); member(error, "code").is_number()) {
      stream.result = std::unexpected(RpcError::from(error));
    }
    if (stream.result) co_return {};
    if (!is_success(status)) co_return status_error(status, body);
    co_return fail(kRefused, "Its answer is not MCP. Check its address and its type.");
  }

  /// Fails unless the stream has its result.
  Task<Result<>> follow(HttpResponse& first, EventStream& stream, Stop stop) {
    auto read = co_await read_part(first, stream, stop);
    while (!stream.result && (read || read.error().code == kTransport)) {
      if (is_modern() || stream.last_event.empty() || stream.idle_tries >= kMostResumptions)
        co_return fail(kBroken, "The connection ended before its answer.");
      if (!co_await sleep(stream.pause(), stop)) co_return cancelled();
      read = co_await resume(stream, stop);
    }
    co_return read;
  }

  Task<Result<>> resume(EventStream& stream, Stop stop) {
    ++stream.idle_tries;
    HttpRequest request{.method = "GET", .headers = {{"Accept", "text/event-stream"}}};
    if (!stream.last_event.empty())
      request.headers.emplace_back("Last-Event-ID", stream.last_event);
    const auto response = co_await send(std::move(request), stop);
    if (!response) co_return fail(response.error());
    if (is_event_stream(**response)) co_return co_await read_part(**response, stream, stop);
    co_return fail((*response)->status() >= 500 ? kTransport : kBroken,
                   "The connection ended before its answer, and could not be resumed (HTTP {}).",
                   (*response)->status());
  }

  Task<Result<>> read_part(HttpResponse& response, EventStream& stream, Stop stop) {
    SseParser parser;
    const auto take_event = [&](const SseParser::Event& event) {
      stream.idle_tries = 0;
      if (event.name.empty() || event.name == "message")
        take(parse_message(event.data).value_or(Json()), stream);
      return !stream.result;
    };
    const auto read = co_await read_events(response, parser, peer_, take_event, std::move(stop));
    if (!parser.last_id().empty()) stream.last_event = parser.last_id();
    stream.retry = parser.retry().value_or(stream.retry);
    co_return read;
  }

  void take(const Json& message, EventStream& stream) {
    if (const auto* batch = message.if_array()) {
      for (const auto& each : *batch) take(each, stream);
    } else if (member(message, "method").is_string()) {
      peer_.receive(message);
    } else if (stream.id && integer_of(member(message, "id")) == stream.id) {
      const auto& error = member(message, "error");
      stream.result = error.is_null() ? RpcResult(std::in_place, member(message, "result"))
                                      : std::unexpected(RpcError::from(error));
    }
  }

  /// For what the server says by itself. It need not offer that.
  Task<> listen() {
    const auto stop = closing_.stop();
    for (EventStream stream; stream.idle_tries < kMostListens;) {
      const auto began = std::chrono::steady_clock::now();
      const auto read = co_await resume(stream, stop);
      if (!read && read.error().code != kTransport) break;
      // A proxy ends a stream that has been quiet for long, which is no failure.
      if (std::chrono::steady_clock::now() - began > kLongestRetry) stream.idle_tries = 0;
      if (!co_await sleep(stream.pause(), stop)) break;
    }
  }

  Task<Result<>> post(std::string message, Stop stop) {
    const Deadline deadline(kPostLimit, stop);
    const auto response = co_await send(post_of(std::move(message)), deadline.stop());
    co_return response.transform([](const Response&) {});
  }

  /// Answers to the server's requests, and cancellations.
  Task<> post_outgoing() {
    for (std::string lines; !(lines = co_await peer_.outgoing(leaving_.stop())).empty();) {
      for (const auto line : split(lines, '\n'))
        std::ignore = co_await post(std::string(line), leaving_.stop());
    }
  }

  Endpoint& endpoint_;
  /// Takes all but the answers to our calls, each of which comes on its own stream.
  RpcPeer peer_;
  std::string version_;
  std::string session_;
  std::int64_t last_id_ = 0;
  bool is_lost_ = false;
  /// Ends calls and streams. What is still to be posted gets a little longer.
  StopSource closing_;
  StopSource leaving_;
  TaskGroup listening_;
  TaskGroup posting_;
};

}  // namespace

std::unique_ptr<Transport> open_streamable_http(Endpoint& endpoint, RpcOptions handlers) {
  return std::make_unique<StreamableHttp>(endpoint, std::move(handlers));
}

}  // namespace rein::mcp
