#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "session/core_events.hpp"
#include "session/event.hpp"

namespace rein {

/// What a session has used, with its subagents.
struct Tally {
  std::int64_t steps = 0;
  Usage usage;
  /// The time that its turns have taken.
  std::int64_t busy_ms = 0;
  static void describe(Fields<Tally>& fields);
};

/// Measures the time that turns take, without any that passes between a crash and its repair.
class BusyTime {
 public:
  std::int64_t added_by(const Event& event);
  static void describe(Fields<BusyTime>& fields);

 private:
  /// Of the last event that counted.
  std::int64_t time_ = 0;
};

/// Where a log stands and what it has used: a fold that also knows which event may come next.
/// Turns and steps are numbered in order and nest, and a step answers its calls in their order.
class Progress {
 public:
  /// A call of the open step that has no result yet.
  struct Owed {
    std::string id;
    /// Its `tool/call`.
    std::optional<Seq> logged_at;
    /// It cannot start before the user answers.
    bool awaits_approval = false;
    /// Its program has made a call, so a question does not mean that nothing has happened.
    bool has_begun = false;

    static void describe(Fields<Owed>& fields);
  };

  /// Whether the log stays well formed with `event` added.
  Result<> check(const Event& event) const;
  /// Only for an event that `check` passed.
  void apply(const Event& event);

  /// The open step, or the last one.
  StepId position() const { return {turn_, step_}; }
  bool in_turn() const { return in_turn_; }
  bool in_step() const { return in_step_; }
  const std::vector<Owed>& owed() const { return owed_; }
  /// Steps begun, over all turns and subagents.
  std::int64_t steps() const { return used_.steps; }
  /// What providers have reported, failed attempts included.
  const Usage& usage() const { return used_.usage; }
  const Tally& used() const { return used_; }
  /// The size of the last request together with its reply. 0 if the view has changed since.
  std::int64_t context_tokens() const { return context_tokens_; }
  /// The part of that which was the reply, and the event that reported it.
  std::int64_t reply_tokens() const { return reply_tokens_; }
  Seq counted_at() const { return counted_at_; }
  /// How often messages have been replaced.
  std::int64_t replacements() const { return replacements_; }

  static void describe(Fields<Progress>& fields);

 private:
  bool allows(const Event& event) const;
  void apply_to_calls(const Event& event);
  bool is_open(StepId step) const { return in_step_ && step == position(); }
  /// How many of the owed calls have a `tool/call`. They come first.
  std::size_t called() const;

  int turn_ = 0;
  int step_ = 0;
  bool in_turn_ = false;
  bool in_step_ = false;
  std::vector<Owed> owed_;
  Tally used_;
  BusyTime busy_;
  std::int64_t context_tokens_ = 0;
  std::int64_t reply_tokens_ = 0;
  Seq counted_at_ = 0;
  std::int64_t replacements_ = 0;
};

}  // namespace rein
