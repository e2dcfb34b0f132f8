#include "plugins/bridges/mcp/oauth/callback.hpp"

#include "async/clock.hpp"
#include "async/task_group.hpp"
#include "io/socket.hpp"
#include "plugins/bridges/mcp/oauth/tokens.hpp"

namespace rein::mcp {
namespace {

constexpr Duration kLoginLimit = std::chrono::minutes(10);
constexpr std::size_t kLongestHead = 65'536;

struct Visits {
  /// Any page that the user has open can visit the port, and only ours knows the state.
  bool take(std::string_view address) {
    auto query = parse_form(address.substr(address.find('?') + 1));
    if (outcome || query["state"] != state) return false;
    outcome = std::move(query);
    return true;
  }

  Task<> serve(Socket& socket, Stop stop) {
    std::string head;
    while (!head.contains("\r\n\r\n")) {
      const auto bytes = (co_await socket.read(stop)).value_or("");
      if (bytes.empty() || head.size() > kLongestHead) co_return;
      head += bytes;
    }
    const auto words = split(head, ' ');
    const bool is_ours = words.size() > 1 && take(words[1]);
    const std::string_view page = is_ours ? "You can close this page, and go back to rein.\n"
                                          : "This is not the login that rein is waiting for.\n";
    const auto response = formatted(
        "HTTP/1.1 {}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: "
        "close\r\n\r\n{}",
        std::string_view(is_ours ? "200 OK" : "400 Bad Request"), page.size(), page);
    std::ignore = co_await socket.write(response, stop);
    if (is_ours) done.request({.kind = StopCause::kDisposed});
  }

  Task<> take_pasted(const McpBrowser& browser) {
    for (std::string line; !(line = co_await browser.pasted(done.stop())).empty();) {
      const auto address = trimmed(line);
      if (take(address.substr(0, address.find('#')))) done.request({.kind = StopCause::kDisposed});
    }
  }

  std::string state;
  StopSource done;
  std::optional<Form> outcome;
};

}  // namespace

Result<LoginCallback> LoginCallback::open(std::uint16_t port) {
  auto listener = new_socket(AF_INET);
  if (const auto listening = listen_at(listener, Address::loopback(port)); !listening) {
    return fail(kLoginFailed, "Port {} cannot be used for the login: {}. End what is using it.",
                port, errno_text(listening.error()));
  }
  // A fixed port was registered by hand, and other clients have people write "localhost" there.
  auto address =
      formatted("http://{}:{}/callback", std::string_view(port ? "localhost" : "127.0.0.1"),
                Address::of(listener).port());
  return LoginCallback{std::move(listener), std::move(address)};
}

Task<Result<Form>> LoginCallback::wait(std::string state, const McpBrowser& browser, Stop stop) {
  const Deadline deadline(kLoginLimit, stop);
  Visits visits{std::move(state), StopSource(deadline.stop())};
  TaskGroup pasting;
  if (browser.pasted) pasting.spawn(visits.take_pasted(browser));
  co_await serve_connections(std::move(listener), std::bind_front(&Visits::serve, &visits),
                             visits.done.stop());
  co_await pasting.drain();
  if (visits.outcome) co_return std::move(*visits.outcome);
  co_return fail(stop.requested() ? kAborted : kLoginFailed, "The login was not completed.");
}

}  // namespace rein::mcp
