#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "session/current_request.hpp"
#include "session/header.hpp"
#include "session/progress.hpp"
#include "session/queued_input.hpp"
#include "session/spending.hpp"
#include "session/surface.hpp"

namespace rein {

/// All that it takes to go on with a session: the fold of its events. A live session, a resumed one
/// and one that is only checked go through this same code. As JSON, it is a checkpoint.
class SessionState {
 public:
  SessionState() = default;
  explicit SessionState(const SessionHeader& header)
      : seed_length_(header.seed_length), cwd_(header.cwd), is_owned_(!header.owner.empty()) {}

  /// Changes nothing if the event would make a log that cannot be loaded, or a history that a
  /// provider would refuse. The error is a clause that says why.
  Result<> apply(const Event& event);

  Seq next_seq() const { return next_seq_; }
  /// False for a fork or an import that has not been resumed yet.
  bool has_run() const { return has_run_; }
  const Surface& surface() const { return surface_; }
  const Progress& progress() const { return progress_; }
  const QueuedInput& queued() const { return queued_; }
  const CurrentRequest& request() const { return request_; }
  /// Of the model that was last asked.
  std::optional<std::int64_t> context_window() const { return context_window_; }
  /// Where it last ran.
  const std::string& cwd() const { return cwd_; }
  /// From the first prompt.
  const std::string& title() const { return title_; }
  /// How the last turn that ended did.
  const std::optional<EndReason>& last_end() const { return last_end_; }

  /// Without what a fork or an import began with, which was paid for elsewhere. So was all
  /// of a subagent.
  const std::vector<Spent>& spending() const { return spending_; }
  /// Those of the messages that are in view, queued, or part of the current request.
  std::vector<ImageBlock> images_in_use() const;

  /// How a plugin's state outlives a restart. Of the events of a type that has a `state_key`, the
  /// last for each key is kept. This gives those from `first` on, in the order of the log.
  template <EventData T>
  std::vector<T> facts(Seq first = 0) const {
    std::vector<T> found;
    for (const auto* data : facts_of(T::kType, first)) {
      if (auto fact = from_json<T>(*data, UnknownKeys::ignore)) found.push_back(std::move(*fact));
    }
    return found;
  }

  /// The same as they were logged.
  std::vector<const Json*> facts_of(std::string_view type, Seq first) const;

  /// The one with that key, or else a default one. The key is by default that of a default one.
  template <EventData T>
  T fact(const std::string& key = T().state_key, Seq first = 0) const {
    const auto* data = fact_of(T::kType, key, first);
    return data ? from_json<T>(*data, UnknownKeys::ignore).value_or(T()) : T();
  }

  RunRestrictions restrictions() const { return fact<RunRestrictions>(); }

  static void describe(Fields<SessionState>& fields);

 private:
  struct Fact {
    Seq seq = 0;
    Json data;

    static void describe(Fields<Fact>& fields);
  };

  const Json* fact_of(std::string_view type, const std::string& key, Seq first) const;
  void take_title(const Event& event);

  Seq seed_length_ = 0;
  std::string cwd_;
  bool is_owned_ = false;
  Seq next_seq_ = 0;
  bool has_run_ = false;
  Surface surface_;
  Progress progress_;
  QueuedInput queued_;
  CurrentRequest request_;
  std::optional<std::int64_t> context_window_;
  std::string title_;
  std::optional<EndReason> last_end_;
  std::vector<Spent> spending_;
  /// By type, then by key.
  std::map<std::string, std::map<std::string, Fact>> facts_;
};

}  // namespace rein
