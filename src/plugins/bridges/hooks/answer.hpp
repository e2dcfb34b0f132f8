// What hooks say with their exit codes and output.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plugins/bridges/hooks/launch.hpp"

namespace rein {

/// Each outranks those before it.
enum class HookDecision : std::uint8_t { none, allow, ask, block };

/// That of one hook, or of all that ran for an event.
struct HookAnswer {
  HookDecision decision = HookDecision::none;
  std::string reason;
  /// Set if the agent is to stop altogether: why, for the user.
  std::optional<std::string> halt;
  /// For the model, and for the user.
  std::vector<std::string> contexts;
  std::vector<std::string> notices;
  /// Null unless they are to take the place of a call's own.
  Json input;
  Json output;
  /// Whether `input` is from a project's hook.
  bool is_input_projects = false;

  bool blocks() const { return decision == HookDecision::block; }
  /// Where only one can hold, the later does.
  void add(HookAnswer later);
  /// Calls it on each text that is to reach the model or the log.
  void each_text(const std::function<void(std::string&)>& change);
};

/// A hook that failed decides nothing, and has a notice.
HookAnswer answer_of(const Hook& hook, const Result<HookOutput>& output);

}  // namespace rein
