#pragma once

#include <set>

#include "frontends/tui/view/transcript.hpp"
#include "seams/preparation.hpp"
#include "session/run_events.hpp"

namespace rein::tui {

/// Follows a session's events. What is over goes to the transcript, and the rest is drawn live.
class Activity {
 public:
  explicit Activity(Transcript& transcript) : transcript_(transcript) {}

  void apply(const Event& event);

  /// What a running command has just written.
  void add_output(std::string_view bytes);
  void clear_output() { output_.clear(); }

  /// The calls that are running, with the end of their output or of the model's reasoning.
  Lines live_lines(int width) const;
  /// The subagents and jobs that are running.
  Lines background_lines(int width) const;
  bool has_subagents() const { return !subagents_.empty(); }
  /// Such as "Thinking".
  std::string label() const;

  bool is_in_turn = false;
  /// Messages that the transcript already has.
  std::set<std::string> echoed;
  Preparation preparation;

  /// What has happened since the caller last reset it.
  struct Work {
    std::size_t steps = 0;
    std::set<std::string> files;
    /// There were checks or rounds.
    bool has_receipt = false;
  } work;

 private:
  void apply_chunk(const Chunk& chunk);
  void apply_result(const Message& result, const Json& meta);
  void apply_to_run(const Event& event);
  void end_thought();
  void end_reply();

  Transcript& transcript_;
  std::string label_;
  std::string thought_;
  std::vector<std::pair<std::string, Entry>> calls_;
  std::string output_;
  std::size_t call_bytes_ = 0;
  std::int64_t round_ = 0;
  std::optional<std::chrono::steady_clock::time_point> retry_at_;
  std::map<std::string, std::string> subagents_;
  std::vector<std::string> jobs_;
};

}  // namespace rein::tui
