#pragma once

#include <memory>

#include "seams/agents.hpp"

namespace rein {

template <class T>
struct LastingState {
  static constexpr std::string_view kService = T::kName;

  const Agent* agent;
  std::shared_ptr<T> value;
};

/// A plugin's state for one agent that, unlike `PerAgent`, outlasts a reload of the plugin. So it
/// must not point into any plugin. `T::kName` must be no service's name. Keep the result: an agent
/// whose scope is closing gives a new one each time.
template <class T>
std::shared_ptr<T> lasting(Agent& agent) {
  auto& scope = agent.scope();
  if (const auto* found = scope.find<LastingState<T>>(); found && found->agent == &agent)
    return found->value;
  auto value = std::make_shared<T>();
  if (scope.is_open())
    std::ignore = scope.provide(T::kName, std::make_shared<LastingState<T>>(&agent, value));
  return value;
}

}  // namespace rein
