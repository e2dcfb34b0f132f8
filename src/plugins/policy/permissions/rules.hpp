#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "plugins/policy/permissions/command_line.hpp"

namespace rein {

/// "TOOL", or "TOOL(PATTERN)" with a pattern for a command or a path.
struct Rule {
  std::string text;
  std::string tool;
  /// Empty for every call of the tool.
  std::string pattern;

  /// The error finishes a sentence that starts with the setting's name.
  static Result<Rule> parse(std::string_view text);
};

/// What rules look at in a call.
struct Subject {
  std::string tool;
  std::string cwd;
  std::optional<CommandLine> command;
  /// Absolute.
  std::vector<std::string> paths;
};

/// Each is stricter than the one before. `allow` means that an allow rule lifted an ask rule.
enum class Ruling : std::uint8_t { none, allow, ask, deny };

struct Judgement {
  Ruling ruling = Ruling::none;
  std::string reason;
};

struct Rules {
  std::vector<Rule> allow;
  std::vector<Rule> ask;
  std::vector<Rule> deny;

  /// The strictest ruling on any part. For one part, deny beats allow, and allow beats ask.
  Judgement judge(const Subject& subject) const;
  bool concern_paths() const;
};

}  // namespace rein
