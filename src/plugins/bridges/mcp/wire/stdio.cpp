#include "async/clock.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "plugins/bridges/mcp/wire/transport.hpp"

namespace rein::mcp {
namespace {

/// From the end of its input until it is sent SIGTERM.
constexpr Duration kTimeToLeave{500};
constexpr std::size_t kLogKept = 8192;
constexpr std::size_t kLinesShown = 8;

class Stdio final : public Transport {
 public:
  Stdio(RunProgram run, Command command, RpcOptions handlers)
      : peer_(options(std::move(handlers))) {
    command.input = std::bind_front(&RpcPeer::outgoing, &peer_);
    program_.spawn(live(std::move(run), std::move(command)));
  }

  Task<Answer> call(Request request, Stop stop) override {
    auto answer = co_await call_through(peer_, std::move(request), std::move(stop));
    has_answered_ = has_answered_ || answer.has_value();
    co_return answer;
  }

  Task<Result<>> confirm(Stop /*stop*/) override {
    peer_.notify("notifications/initialized", nullptr);
    co_return {};
  }

  bool is_open() const override { return !peer_.is_closed(); }

  Task<> close() override {
    peer_.close("It was stopped.");
    const Timer patience(has_answered_ ? kTimeToLeave : Duration(),
                         [this] { kill_.request({.kind = StopCause::kDisposed}); });
    co_await program_.drain();
    co_await peer_.drain();
  }

 private:
  RpcOptions options(RpcOptions handlers) {
    handlers.on_noise = std::bind_front(&Stdio::take_noise, this);
    return with_mcp_cancel(std::move(handlers));
  }

  Task<> live(RunProgram run, Command command) {
    const auto exit = co_await guarded([&] {
      return run(std::move(command), std::bind_front(&Stdio::take_output, this), kill_.stop());
    });
    peer_.close(exit ? formatted("It exited with code {}.{}", exit->code, last_words())
                     : exit.error().message);
  }

  Task<> take_output(Stream stream, std::string_view bytes) {
    if (stream == Stream::err) co_return note(bytes);
    peer_.feed(bytes);
    co_await peer_.room(kill_.stop());
  }

  /// Servers print banners and logs among their messages.
  void take_noise(std::string_view line) {
    if (line.size() > kLargestMessage / 2) {
      peer_.close(too_large().error().message);
      return;
    }
    auto message = parse_json(line) ? Json() : parse_message(line).value_or(Json());
    if (member(message, "result").is_object() || member(message, "error").is_object()) {
      peer_.receive(std::move(message));
    } else {
      note(line);
      note("\n");
    }
  }

  void note(std::string_view bytes) {
    log_ += tail_of(bytes, kLogKept);
    if (log_.size() > 2 * kLogKept) log_ = std::string(tail_of(log_, kLogKept));
  }

  std::string last_words() const {
    auto lines = split(trimmed(log_), '\n');
    std::erase_if(lines, [](auto line) { return trimmed(line).empty(); });
    std::string words = lines.empty() ? "" : " It last wrote:";
    for (const auto line : std::span(lines).last(std::min(lines.size(), kLinesShown)))
      words += "\n  " + abridged_by_words(trimmed(line), 300);
    return valid_utf8(std::move(words));
  }

  RpcPeer peer_;
  StopSource kill_;
  TaskGroup program_;
  std::string log_;
  bool has_answered_ = false;
};

}  // namespace

std::unique_ptr<Transport> open_stdio(RunProgram run, Command command, RpcOptions handlers) {
  return std::make_unique<Stdio>(std::move(run), std::move(command), std::move(handlers));
}

}  // namespace rein::mcp
