#include "plugins/bridges/mcp/wire/url.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.hpp"
#include "io/http.hpp"

namespace rein::mcp {
namespace {

std::string form_decoded(std::string_view text) {
  return percent_decoded(replaced(text, "+", " "));
}

/// Takes from the start of `text` all before the first of `ends`.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const auto piece = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(piece.size());
  return piece;
}

}  // namespace

std::optional<Url> Url::parse(std::string_view text) {
  const auto is_odd = [](unsigned char c) { return c <= ' ' || c == '\\' || c == 0x7F; };
  if (!is_web_address(text) || std::ranges::any_of(text, is_odd)) return std::nullopt;
  const auto scheme = lowered(take_until(text, ":"));
  text.remove_prefix(3);
  const auto authority = take_until(text, "/?#");
  const auto user = authority.substr(0, authority.find('@') + 1);
  auto host = lowered(authority.substr(user.size()));
  if (host.ends_with(scheme == "https" ? ":443" : ":80")) host.erase(host.rfind(':'));
  if (host.empty() || host.find_first_of("@%") != std::string::npos) return std::nullopt;
  Url url{formatted("{}://{}", scheme, host), std::string(user),
          std::string(take_until(text, "?#"))};
  if (text.starts_with('?')) url.query = take_until(text, "#").substr(1);
  return url;
}

std::optional<Url> Url::resolve(std::string_view reference) const {
  if (is_web_address(reference)) return parse(reference);
  if (reference.starts_with("//"))
    return parse(formatted("{}:{}", origin.substr(0, origin.find(':')), reference));
  std::string base;
  if (reference.starts_with('?')) {
    base = path;
  } else if (!reference.starts_with('/')) {
    base = path.empty() ? "/" : path.substr(0, path.rfind('/') + 1);
  }
  auto url = parse(formatted("{}{}{}", origin, base, reference));
  if (url) url->user = user;
  return url;
}

std::string Url::text() const {
  return std::string(origin).insert(origin.find("://") + 3, user) + path +
         (query.empty() ? "" : '?' + query);
}

bool Url::is_loopback() const {
  auto rest = std::string_view(origin).substr(origin.find("://") + 3);
  if (rest.starts_with("[::1]")) return true;
  const auto host = take_until(rest, ":");
  return host == "localhost" || (host.starts_with("127.") &&
                                 host.find_first_not_of("0123456789.") == std::string_view::npos);
}

std::string form_text(const Form& form) {
  std::vector<std::string> fields;
  for (const auto& [name, value] : form) {
    if (!value.empty()) fields.push_back(name + '=' + percent_encoded(value));
  }
  return joined(fields, "&");
}

Form parse_form(std::string_view text) {
  Form form;
  for (auto field : split(text, '&')) {
    auto name = form_decoded(take_until(field, "="));
    form.try_emplace(std::move(name), form_decoded(field.substr(field.empty() ? 0 : 1)));
  }
  return form;
}

}  // namespace rein::mcp
