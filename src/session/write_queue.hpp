#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "async/condition.hpp"
#include "async/event_loop.hpp"
#include "async/task_group.hpp"
#include "session/store.hpp"

namespace rein {

/// Batches events for a `LogWriter`. A batch goes when somebody waits for it, when it is large, or
/// 200 ms after its first event. The first failure is final: a log must not have gaps.
///
/// It also keeps a checkpoint whenever replaying the events since the last would take a while.
class WriteQueue {
 public:
  /// `state` is the fold of all events that are pushed. `replayed` of them follow the checkpoint.
  WriteQueue(std::unique_ptr<LogWriter> writer, const SessionState& state, Seq replayed);

  void push(Event event);
  /// Starts on what has been pushed, without waiting for it.
  void hurry();
  /// Returns once every event pushed so far is durable.
  Task<Result<>> sync();
  /// Returns once the backlog is small. A fast producer awaits it, so a slow disk holds it back.
  Task<> room();
  /// Syncs and lets go of the writer. The owner must await it.
  Task<Result<>> close();

 private:
  bool is_worth_a_checkpoint(std::size_t least_cost) const;
  Task<> write_all();

  std::unique_ptr<LogWriter> writer_;
  const SessionState& state_;
  std::vector<Event> pending_;
  std::size_t pushed_ = 0;
  /// How many events should be written now, and how many are.
  std::size_t due_ = 0;
  std::size_t written_ = 0;
  /// What replaying the events since the checkpoint would cost, in chunks.
  std::size_t replay_cost_;
  bool writing_ = false;
  Result<> health_;
  std::optional<Timer> window_;
  Condition changed_;
  TaskGroup tasks_;
};

}  // namespace rein
