// For a plugin whose settings pick calls in the syntax of permission rules.
#pragma once

#include <optional>
#include <string>

#include "seams/tool.hpp"

namespace rein {

struct RuleQuery {
  /// Such as "bash(git push *)".
  std::string rule;
  const ToolCall& call;
  /// True also for a command line that cannot be worked out. It stays unset if this is no rule.
  std::optional<bool> fits;
};
inline constexpr Emit<RuleQuery> kRuleQuery{"permissions/rule-query"};

}  // namespace rein
