#include "plugins/providers/sandbox/net/proxy_request.hpp"

#include <algorithm>

#include "async/clock.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

constexpr std::string_view kBlankLine = "\r\n\r\n";
constexpr std::size_t kLargestHead = 64U << 10U;
constexpr std::uint16_t kHttpPort = 80;

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' ' && c != '\t'; });
}

}  // namespace

std::optional<ProxyRequest> ProxyRequest::parse(std::string_view bytes) {
  const auto end = bytes.find(kBlankLine);
  if (end == std::string_view::npos) return std::nullopt;
  auto lines = split(bytes.substr(0, end + 2), '\n');
  for (auto& line : lines) {
    if (!line.ends_with('\r') || has_control(line.substr(0, line.size() - 1))) return std::nullopt;
    line.remove_suffix(1);
  }
  const auto words = split(lines.front(), ' ');
  if (words.size() != 3) return std::nullopt;

  ProxyRequest request{.method = std::string(words[0]),
                       .rest = std::string(bytes.substr(end + kBlankLine.size()))};
  auto authority = words[1];
  if (request.method != "CONNECT") {
    constexpr std::string_view kScheme = "http://";
    if (!lowered(authority).starts_with(kScheme)) return std::nullopt;
    const auto url = authority.substr(kScheme.size());
    authority = url.substr(0, url.find('/'));
    request.path = authority.size() < url.size() ? url.substr(authority.size()) : "/";
  }
  const auto host = Host::parse(authority, request.path.empty() ? 0 : kHttpPort);
  if (!host || host->port == 0) return std::nullopt;
  request.host = *host;

  for (const auto line : std::span(lines).subspan(1)) {
    const auto name = line.substr(0, line.find(':'));
    if (name.empty() || name.size() == line.size() ||
        name.find_first_of(" \t") != std::string_view::npos)
      return std::nullopt;
    const auto lower = lowered(name);
    if (lower == "host" || lower == "connection" || lower == "keep-alive" ||
        lower.starts_with("proxy-"))
      continue;
    request.headers.emplace_back(name, trimmed(line.substr(name.size() + 1)));
  }
  return request;
}

std::string ProxyRequest::forwarded_head() const {
  auto head =
      formatted("{} {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n", method, path,
                Host{host.name, host.port == kHttpPort ? std::uint16_t{0} : host.port}.text());
  for (const auto& [name, value] : headers) head += formatted("{}: {}\r\n", name, value);
  return head + "\r\n";
}

Task<std::string> read_head(Socket& socket, Stop stop) {
  const Deadline deadline(std::chrono::minutes(1), stop);
  std::string bytes;
  while (!bytes.contains(kBlankLine)) {
    const auto more = co_await socket.read(deadline.stop());
    if (!more || more->empty() || bytes.size() > kLargestHead) co_return "";
    bytes += *more;
  }
  co_return bytes;
}

}  // namespace rein
