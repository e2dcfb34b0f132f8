#include "plugins/bridges/mcp/wire/endpoint.hpp"
#include "plugins/bridges/mcp/wire/transport.hpp"

namespace rein::mcp {
namespace {

class HttpWithSse final : public Transport {
 public:
  HttpWithSse(Endpoint& endpoint, RpcOptions handlers)
      : endpoint_(endpoint), peer_(with_mcp_cancel(std::move(handlers))) {
    tasks_.spawn(listen());
  }

  Task<Answer> call(Request request, Stop stop) override {
    auto answer = co_await call_through(peer_, std::move(request), std::move(stop));
    const bool knows_more = !answer && failure_ && failure_->code == kNeedsLogin;
    co_return knows_more ? fail(*failure_) : std::move(answer);
  }

  Task<Result<>> confirm(Stop /*stop*/) override {
    peer_.notify("notifications/initialized", nullptr);
    co_return {};
  }

  bool is_open() const override { return !peer_.is_closed(); }

  Task<> close() override {
    end({.message = "The connection was closed."});
    co_await tasks_.drain();
    co_await peer_.drain();
  }

 private:
  void end(const Error& error) {
    if (!failure_) failure_ = error;
    peer_.close(error.message);
    closing_.request({.kind = StopCause::kDisposed});
  }

  Task<> listen() {
    const auto response = co_await endpoint_.send(
        endpoint_.url(), {.method = "GET", .headers = {{"Accept", "text/event-stream"}}},
        closing_.stop());
    if (!response) co_return end(response.error());
    if (!is_event_stream(**response))
      co_return end(status_error((*response)->status(), "").error());
    SseParser parser;
    const auto read = co_await read_events(
        **response, parser, peer_, std::bind_front(&HttpWithSse::take, this), closing_.stop());
    end(read.error_or(Error{.message = "It ended the connection."}));
  }

  bool take(const SseParser::Event& event) {
    if (event.name != "endpoint") {
      peer_.receive(parse_message(event.data).value_or(Json()));
    } else if (!std::exchange(has_address_, true)) {
      const auto address = endpoint_.url().resolve(trimmed(event.data));
      if (address && address->origin == endpoint_.url().origin) {
        tasks_.spawn(post_outgoing(*address));
      } else {
        end({.message = "It wants messages at another host, and rein takes no keys there."});
      }
    }
    return is_open();
  }

  Task<> post_outgoing(Url address) {
    for (std::string lines; !(lines = co_await peer_.outgoing(closing_.stop())).empty();) {
      for (const auto line : split(lines, '\n')) {
        const auto response =
            co_await endpoint_.send(address, post_of(std::string(line)), closing_.stop());
        if (!response) co_return end(response.error());
        if (const auto status = (*response)->status(); !is_success(status))
          co_return end(status_error(status, "").error());
      }
    }
  }

  Endpoint& endpoint_;
  RpcPeer peer_;
  bool has_address_ = false;
  std::optional<Error> failure_;
  StopSource closing_;
  TaskGroup tasks_;
};

}  // namespace

std::unique_ptr<Transport> open_http_with_sse(Endpoint& endpoint, RpcOptions handlers) {
  return std::make_unique<HttpWithSse>(endpoint, std::move(handlers));
}

}  // namespace rein::mcp
