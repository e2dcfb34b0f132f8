#include "plugins/tools/web/download.hpp"

#include "base/quantities.hpp"
#include "base/utf8.hpp"
#include "plugins/tools/web/converter.hpp"

namespace rein {
namespace {

constexpr int kMostRedirects = 10;
constexpr std::size_t kLongestUrl = 4096;
constexpr std::size_t kLongestType = 100;

bool is_redirect(int status) {
  return std::ranges::contains(std::array{301, 302, 303, 307, 308}, status);
}

void read_content_type(std::string_view header, Download& download) {
  const auto lower = lowered(head_of(header, kLongestType));
  download.media_type = trimmed(std::string_view(lower).substr(0, lower.find(';')));
  for (const auto parameter : split(lower, ';')) {
    if (trimmed(parameter).starts_with("charset="))
      download.charset = replaced(trimmed(parameter.substr(parameter.find('=') + 1)), "\"", "");
  }
}

/// Servers call much that is text "application/octet-stream", so that is told by its bytes.
bool is_never_text(std::string_view type) {
  constexpr std::array kStarts{"image/",          "audio/",          "video/",          "font/",
                               "application/pdf", "application/zip", "application/gzip"};
  return !type.ends_with("+xml") &&
         std::ranges::any_of(kStarts, [&](const char* start) { return type.starts_with(start); });
}

Task<Result<Url>> checked_url(std::string reference, std::string base) {
  auto url = co_await Url::parse(std::move(reference), std::move(base));
  if (url && url->has_user)
    co_return fail(kBadPage, "The address has a user's name or a password, which are never sent.");
  if (url && url->with_fragment().size() > kLongestUrl)
    co_return fail(kBadPage, "The address is over {} bytes long.", kLongestUrl);
  co_return url;
}

Task<Result<Download>> receive(Url url, HttpResponse& response, std::size_t most, Stop stop) {
  Download download{.url = std::move(url), .status = response.status()};
  read_content_type(response.header("content-type").value_or(""), download);
  if (is_never_text(download.media_type)) co_return not_text(download);
  const auto read = co_await read_into(download.body, response, most + 1, stop);
  if (!read && (stop.requested() || download.body.empty())) co_return fail(read.error());
  if (!read) download.flaw = "Only a part of it arrived. " + read.error().message;
  if (download.body.size() > most) {
    download.body.resize(head_of(download.body, most).size());
    download.flaw =
        formatted("Only its first {} were fetched.", size_text(static_cast<std::int64_t>(most)));
  }
  co_return download;
}

}  // namespace

std::unexpected<Error> not_text(const Download& download) {
  return fail(kBadPage, "{} is not text (status {}, {}). To use it, download it with a command.",
              download.url.text, download.status,
              download.media_type.empty() ? "no type" : download.media_type);
}

Task<Result<Download>> Downloader::get(Agent& agent, std::string address, Stop stop) const {
  auto url = co_await checked_url(std::move(address), "");
  const auto explained = [&, first = url ? url->text : ""](const Error& error) {
    if (!url || url->text == first) return fail(error);
    return fail(error.code, "It redirects to {}\n{}", url->text, error.message);
  };
  for (int redirects = 0; url && redirects <= kMostRedirects; ++redirects) {
    const auto response =
        co_await http.send({.method = "GET",
                            .url = url->text,
                            .headers = {{"Accept", "text/markdown, text/html;q=0.9, */*;q=0.8"}},
                            .connect = sandbox.connector(agent, "web_fetch is to get " + url->text),
                            .time_limit = limits.timeout,
                            .takes_compression = true},
                           stop);
    if (!response) co_return explained(response.error());
    const auto location = (*response)->header("location");
    if (!location || !is_redirect((*response)->status()))
      co_return co_await receive(std::move(*url), **response, limits.max_bytes, stop);
    auto next = co_await checked_url(*location, url->text);
    if (!next) co_return fail(kBadPage, "Its redirect was not followed. {}", next.error().message);
    if (next->fragment.empty()) next->fragment = url->fragment;
    url = std::move(next);
  }
  if (!url) co_return fail(url.error());
  co_return fail(kBadPage, "It redirects more than {} times. It may need cookies or a login.",
                 kMostRedirects);
}

}  // namespace rein
