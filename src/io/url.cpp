#include "io/url.hpp"

#include <cctype>
#include <memory>

#include <charconv>
#include "async/offload.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "io/libcurl.hpp"

namespace rein {
namespace {

std::unexpected<Error> not_an_address(std::string_view reference, std::string_view cause) {
  constexpr std::size_t kLongestShown = 200;
  return fail("BAD_URL", "\"{}\" is not an http or https address ({}).",
              abridged(reference, kLongestShown), cause);
}

}  // namespace

Result<Url> Url::parse_now(const std::string& reference, const std::string& base) {
  const auto& curl = libcurl();
  if (!curl) return fail(curl.error());
  if (reference.contains('\0')) return not_an_address(reference, "it has a NUL character");
  const std::unique_ptr<CURLU, void (*)(CURLU*)> handle(curl->url(), curl->url_cleanup);
  for (const auto* each : {&base, &reference}) {
    if (each->empty()) continue;
    if (const auto code = curl->url_set(handle.get(), CURLUPART_URL, each->c_str(),
                                        CURLU_URLENCODE | CURLU_ALLOW_SPACE))
      return not_an_address(reference, curl->url_strerror(code));
  }
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* found = nullptr;
    curl->url_get(handle.get(), which, &found, flags);
    const std::unique_ptr<char, void (*)(void*)> owned(found, curl->free);
    return std::string(found ? found : "");
  };
  const auto scheme = part(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https")
    return not_an_address(reference, "it starts with neither");
  Url url{.fragment = part(CURLUPART_FRAGMENT),
          .authority = part(CURLUPART_HOST) + ':' + part(CURLUPART_PORT, CURLU_DEFAULT_PORT),
          .is_tls = scheme == "https",
          .has_user = !(part(CURLUPART_USER) + part(CURLUPART_PASSWORD)).empty()};
  curl->url_set(handle.get(), CURLUPART_FRAGMENT, nullptr, 0);
  url.text = part(CURLUPART_URL);
  return url;
}

Task<Result<Url>> Url::parse(std::string reference, std::string base) {
  co_return co_await offload([&] { return parse_now(reference, base); });
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char each : text) {
    const auto byte = static_cast<unsigned char>(each);
    const bool is_plain = std::isalnum(byte) || std::string_view("-._~").contains(each);
    encoded += is_plain ? std::string(1, each) : formatted("%{:02X}", byte);
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    unsigned char byte = 0;
    const auto digits = text.substr(1, 2);
    const bool is_escape =
        text.front() == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    plain += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return plain;
}

}  // namespace rein
