// As much of web addresses and forms as it takes to tell who would get a secret.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include "io/url.hpp"

namespace rein::mcp {

struct Url {
  /// The scheme and the authority, in lower case and without a default port.
  std::string origin;
  /// "user:password@", or nothing.
  std::string user;
  std::string path;
  /// Without its question mark.
  std::string query;

  /// Only for http and https, and only if every parser would agree on the host.
  static std::optional<Url> parse(std::string_view text);
  /// What a link on this page leads to.
  std::optional<Url> resolve(std::string_view reference) const;

  std::string text() const;
  bool is_loopback() const;
  /// Whether a token may travel to it.
  bool is_secure() const { return origin.starts_with("https:") || is_loopback(); }
};

using Form = std::map<std::string, std::string>;

/// Leaves out each field that is empty.
std::string form_text(const Form& form);
Form parse_form(std::string_view text);

}  // namespace rein::mcp
