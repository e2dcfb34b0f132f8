// The seam for agents that work for another.
#pragma once

#include <memory>
#include <string>

#include "seams/agents.hpp"

namespace rein {

struct ChildOptions {
  /// For lists of sessions.
  std::string title;
  /// Empty for the parent's.
  std::string cwd;
  bool is_read_only = false;
  /// It begins with the parent's history, up to the reply that is being carried out.
  bool is_fork = false;
};

/// The first message of a child that is given a task.
std::string briefed(std::string_view task);

/// How a child's last turn ended.
struct ChildOutcome {
  EndReason end;
  /// Its last words, or its structured answer as JSON.
  std::string text;

  /// Empty if it completed.
  std::string problem() const {
    if (end.kind == EndKind::completed) return {};
    const auto words = end.error ? end.error->message : end.cause.value_or(StopCause{}).reason;
    return words.empty() ? "It was stopped." : words;
  }
};

/// A child has a session of its own, and its parent's model and rights. What it uses counts as the
/// root's. It is cancelled with its parent, and disposed of before it at the latest.
class Children {
 public:
  static constexpr std::string_view kService = "children";
  virtual ~Children() = default;

  /// Idle. It fails, in words for the model, at the limits on depth and number.
  virtual Task<Result<std::shared_ptr<Agent>>> create(Agent& parent, ChildOptions options) = 0;
  /// The same for one that has been disposed of.
  virtual Task<Result<std::shared_ptr<Agent>>> reopen(Agent& parent, std::string id,
                                                      std::string cwd) = 0;

  /// Waits until it is idle, cancelling it on `stop`, and disposes of it.
  virtual Task<ChildOutcome> finish(std::shared_ptr<Agent> child, Stop stop) = 0;
};

}  // namespace rein
