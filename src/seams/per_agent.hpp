#pragma once

#include <map>

#include "seams/agents.hpp"

namespace rein {

/// A plugin's state for each agent: made on first use, and dropped with the agent or the plugin.
/// Make it with `scope.own`, or as a member of something that was.
template <class T>
class PerAgent {
 public:
  explicit PerAgent(Scope& scope) {
    scope.on(kAgentDisposed, [this](Agent& agent) { states_.erase(&agent); }, Phase::last);
  }
  PerAgent(PerAgent&&) = delete;

  T& of(const Agent& agent) { return states_.try_emplace(&agent).first->second; }

 private:
  std::map<const Agent*, T> states_;
};

}  // namespace rein
