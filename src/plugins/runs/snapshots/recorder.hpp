#pragma once

#include <map>
#include <optional>
#include <string>

#include "plugins/runs/snapshots/call_mark.hpp"
#include "plugins/runs/snapshots/workspace.hpp"
#include "session/core_events.hpp"

namespace rein {

/// Puts on record what the calls of crashed runs changed. Returns the session of a live run that
/// has a call open, or "".
std::string recover_crashed_calls(Workspace& workspace);

/// Records what one run's calls change. It looks just before a call and just after it, so what
/// changes at any other time is nobody's but the user's. Calls never overlap, and they block.
class Recorder {
 public:
  Recorder(const SnapshotSettings& settings, std::string cwd, Stop stop)
      : settings_(settings), cwd_(std::move(cwd)), stop_(std::move(stop)) {}

  void begin_turn(RecordedTurn turn);
  /// Saves the folder as it is now.
  void catch_up();
  /// Saves a file that the call is about to write.
  void before_write(const std::string& path);
  /// Right after `catch_up`. These two do not block.
  void before_command();
  void show_life() const;
  /// Gives the event for the log, if there is anything to tell.
  std::optional<FilesChanged> after_call();

 private:
  Workspace* workspace();
  std::vector<Change> look_at_all();
  void open_call(bool is_command);
  void fit_store();

  const SnapshotSettings& settings_;
  std::string cwd_;
  Stop stop_;
  std::optional<Workspace> workspace_;
  std::optional<CallMark> mark_;
  RecordedTurn turn_;
  bool is_within_turn_ = false;
  /// What file tools have written in this turn. It is watched even if it is ignored or elsewhere.
  std::map<std::string, Look> written_;
  std::optional<OpenCall> call_;
  /// Why commands cannot be watched in this turn, and the last such reason that the user was told.
  std::string blind_because_;
  std::string told_;
  bool has_recorded_blindness_ = false;
};

}  // namespace rein
