// The seam for keys and tokens.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <algorithm>
#include "base/result.hpp"
#include "kernel/events.hpp"

namespace rein {

class Credentials {
 public:
  static constexpr std::string_view kService = "credentials";
  virtual ~Credentials() = default;

  /// The variable of that name, or else what was stored under it. From then on the value counts
  /// as a secret: commands do not inherit the variable, and `secrets` has it.
  virtual std::optional<std::string> get(const std::string& name) = 0;
  /// Has `get` give this value until rein ends, so that it can be tried before it is stored.
  /// Without one, it takes that back.
  virtual void lend(const std::string& name, std::optional<std::string> value) = 0;
  virtual Result<> store(const std::string& name, const std::string& value) = 0;
  /// Reads the store again, which another rein may have changed, and makes these changes to it,
  /// all off the loop thread. A name with no value is removed.
  virtual Task<Result<>> update(std::map<std::string, std::optional<std::string>> changes) = 0;
  /// From now on the value counts as a secret.
  virtual void conceal(std::string value) = 0;

  /// Every value that must not reach the model or the log, longest first.
  virtual std::vector<std::string> secrets() = 0;
};

/// Collects the paths that commands must not read. A plugin that keeps private files adds them.
inline constexpr Emit<std::vector<std::string>> kPrivatePaths{"credentials/private-paths"};

inline constexpr std::size_t kLongestKey = 16'384;

/// Whether it is one line of plain ASCII, as a header needs.
inline bool may_be_key(std::string_view text) {
  return !text.empty() && text.size() <= kLongestKey &&
         std::ranges::all_of(text, [](unsigned char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace rein
