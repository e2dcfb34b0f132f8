#include "plugins/providers/sandbox/net/loan.hpp"

#include "base/codec.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

constexpr std::uint16_t kHttpPort = 80;
constexpr std::uint16_t kHttpsPort = 443;
constexpr std::size_t kLargestBody = 64U << 20U;

Task<Result<std::string>> read_body(ProxyRequest& request, Socket& client, Stop stop) {
  const auto size = from_json<std::size_t>(Json(request.header("content-length").value_or("0")));
  if (!size || *size > kLargestBody || request.header("transfer-encoding")) {
    co_return fail("PROXY",
                   "A request with a credential needs a Content-Length of at most 64 MiB.");
  }
  if (request.header("expect"))
    std::ignore = co_await client.write("HTTP/1.1 100 Continue\r\n\r\n", stop);
  auto body = std::move(request.rest);
  while (body.size() < *size) {
    const auto more = co_await client.read(stop);
    if (!more || more->empty()) co_return fail("PROXY", "The request ended early.");
    body += *more;
  }
  body.resize(*size);
  co_return body;
}

/// The same length, so that a Content-Length stays true.
std::string blotted(std::string_view text, const std::string& secret) {
  return replaced(text, secret, std::string(secret.size(), '*'));
}

/// How much of the end of `text` could be the start of the secret.
std::size_t unsure_end(std::string_view text, std::string_view secret) {
  auto size = std::min(text.size(), secret.size() - 1);
  while (size > 0 && !text.ends_with(secret.substr(0, size))) --size;
  return size;
}

}  // namespace

std::optional<Loan> Loan::parse(std::string_view text) {
  const auto parts = split(text, ',');
  const auto at = text.find('@');
  if (parts.empty() || at == 0 || at >= parts.front().size()) return std::nullopt;
  Loan loan{.name = std::string(text.substr(0, at))};
  auto place = parts.front().substr(at + 1);
  loan.is_https = !place.starts_with("http://");
  if (!loan.is_https || place.starts_with("https://")) place.remove_prefix(place.find("//") + 2);
  const auto host = Host::parse(place, loan.is_https ? kHttpsPort : kHttpPort);
  if (!host) return std::nullopt;
  loan.host = *host;
  for (const auto option : std::span(parts).subspan(1)) {
    const auto value = option.substr(option.find('=') + 1);
    if (const auto lasts = parse_duration(value); lasts && option.starts_with("for=")) {
      loan.lasts = *lasts;
    } else if (option.starts_with("header=") && !value.empty()) {
      loan.header = value;
    } else {
      return std::nullopt;
    }
  }
  return loan;
}

bool Loan::covers(const ProxyRequest& request) const {
  const bool is_default = request.host.port == kHttpPort && host.port == kHttpsPort;
  return !request.path.empty() && request.host.name == host.name &&
         (is_default || request.host.port == host.port);
}

std::string Loan::origin() const { return (is_https ? "https://" : "http://") + host.text(); }

Task<Result<>> send_with_loan(Http& http, const Loan& loan, std::string secret,
                              ProxyRequest request, Socket& client, Stop stop) {
  if (request.method == "TRACE") co_return fail("PROXY", "TRACE would send the credential back.");
  auto body = co_await read_body(request, client, stop);
  if (!body) co_return fail(body.error());
  HttpRequest outgoing{
      .method = request.method, .url = loan.origin() + request.path, .body = std::move(*body)};
  for (auto& [name, value] : request.headers) {
    // With no compression, a server that quotes the credential back can be caught at it.
    const auto lower = lowered(name);
    if (lower != lowered(loan.header) && lower != "content-length" && lower != "expect" &&
        lower != "accept-encoding")
      outgoing.headers.emplace_back(name, value);
  }
  const bool is_bare_token = loan.header == "Authorization" && !secret.contains(' ');
  outgoing.headers.emplace_back(loan.header, is_bare_token ? "Bearer " + secret : secret);

  const auto response = co_await http.send(std::move(outgoing), stop);
  if (!response) co_return fail(response.error());
  auto pending = formatted("HTTP/1.1 {} -\r\nConnection: close\r\n", (*response)->status());
  for (const auto& [name, value] : (*response)->headers()) {
    if (name != "connection" && name != "transfer-encoding")
      pending += formatted("{}: {}\r\n", name, value);
  }
  pending += "\r\n";
  for (bool is_over = false; !is_over;) {
    const auto more = (co_await (*response)->read(stop)).value_or("");
    is_over = more.empty();
    pending = blotted(pending.append(more), secret);
    const auto sure = pending.size() - (is_over ? 0 : unsure_end(pending, secret));
    if (!co_await client.write(std::string_view(pending).substr(0, sure), stop)) break;
    pending.erase(0, sure);
  }
  co_return {};
}

}  // namespace rein
