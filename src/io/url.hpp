#pragma once

#include <string>
#include <string_view>

#include "async/task.hpp"
#include "base/result.hpp"

namespace rein {

/// An http or https address, as libcurl reads it.
struct Url {
  /// Absolute, escaped, and without the fragment.
  std::string text;
  std::string fragment;
  /// HOST:PORT.
  std::string authority;
  bool is_tls = false;
  bool has_user = false;

  std::string with_fragment() const { return fragment.empty() ? text : text + '#' + fragment; }

  /// With a `base`, it may be relative to that. The first call of a process blocks, to load
  /// libcurl.
  static Result<Url> parse_now(const std::string& reference, const std::string& base = "");
  /// The same for the loop thread.
  static Task<Result<Url>> parse(std::string reference, std::string base = "");
};

/// For a value in a query or a form.
std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);

}  // namespace rein
