#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "session/core_events.hpp"
#include "session/event.hpp"

namespace rein {

/// Where a log stands and what it has used: a fold that also knows which event may come next.
/// Turns and steps are numbered in order and nest, and a step answers its calls in their order.
class Progress {
 public:
  /// Whether the log stays well formed with `event` added.
  Result<> check(const Event& event) const;
  /// Only for an event that `check` passed.
  void apply(const Event& event);

  /// The open step, or the last one.
  StepId position() const { return position_; }
  /// Steps begun, over all turns.
  std::int64_t steps() const { return steps_; }
  /// What providers have reported, failed attempts included.
  const Usage& usage() const { return usage_; }
  /// The size of the last request together with its reply.
  std::int64_t context_tokens() const { return context_tokens_; }

 private:
  bool allows(const Event& event) const;
  bool is_open(StepId step) const { return in_step_ && step == position_; }

  StepId position_;
  bool in_turn_ = false;
  bool in_step_ = false;
  /// Calls of the open step that have no result yet. The first `called_` have a `tool/call`.
  std::deque<std::string> owed_;
  std::size_t called_ = 0;

  std::int64_t steps_ = 0;
  Usage usage_;
  std::int64_t context_tokens_ = 0;
};

}  // namespace rein
