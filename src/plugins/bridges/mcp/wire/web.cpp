#include "plugins/bridges/mcp/wire/web.hpp"

#include "async/clock.hpp"
#include "base/utf8.hpp"

namespace rein::mcp {
namespace {

constexpr int kMostRedirects = 3;
constexpr std::size_t kLargestReply = 1U << 20U;
constexpr Duration kFetchLimit = std::chrono::seconds(30);

}  // namespace

Task<Result<Response>> send_to(Http& http, Url url, HttpRequest request, Stop stop) {
  request.is_direct = url.is_loopback();
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    request.url = url.text();
    auto response = co_await http.send(request, stop);
    if (!response || (*response)->status() / 100 != 3) co_return response;
    const auto status = (*response)->status();
    const auto next = url.resolve((*response)->header("location").value_or(" "));
    const bool keeps_method = status == 307 || status == 308 || request.method == "GET";
    if (!next || next->origin != url.origin || !keeps_method) {
      co_return fail(kRefused,
                     "{} redirects to {}, and rein does not take its keys there. If that is "
                     "right, use it as the address.",
                     url.origin, next ? next->origin + next->path : "no web address");
    }
    url = *next;
  }
  co_return fail(kRefused, "{} keeps redirecting. Check the address.", url.origin);
}

std::string JsonReply::complaint() const {
  auto text = formatted("HTTP {}", status);
  for (const auto* key : {"error", "error_description"}) {
    if (const auto words = text_of(member(body, key)); !words.empty())
      text += ": " + abridged_by_words(words, 300);
  }
  return text;
}

Task<Result<JsonReply>> fetch_json(Http& http, Url url, HttpRequest request, Stop stop) {
  const Deadline deadline(kFetchLimit, stop);
  request.headers.emplace_back("Accept", "application/json");
  const auto response = co_await send_to(http, url, std::move(request), deadline.stop());
  const auto body = response ? co_await read_body(**response, kLargestReply, deadline.stop()) : "";
  if (deadline.stop().requested() && !stop.requested())
    co_return fail(kTransport, "{} did not answer in time. Try again.", url.origin);
  if (!response) co_return fail(response.error());
  co_return JsonReply{(*response)->status(), parse_json(body).value_or(Json())};
}

}  // namespace rein::mcp
