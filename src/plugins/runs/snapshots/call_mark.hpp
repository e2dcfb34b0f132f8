#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plugins/runs/snapshots/version.hpp"
#include "seams/snapshots.hpp"

namespace rein {

/// A call that may be changing files, whose changes are not on record yet.
struct OpenCall {
  RecordedTurn turn;
  bool is_command = false;
  /// What some paths held before it.
  std::map<std::string, Version> files;
  std::int64_t began_ns = 0;
  /// Once its run has crashed: when that was last known to be alive.
  std::int64_t alive_ns = 0;
};

/// A file on the shelf that tells of a run's open call, so that its changes can be found after a
/// crash. It is locked for as long as the run lives. Writing it takes microseconds.
class CallMark {
 public:
  explicit CallMark(const std::filesystem::path& shelf);
  CallMark(CallMark&&) = delete;
  ~CallMark();

  /// Where the run keeps its last look at the folder. It goes with the mark.
  std::filesystem::path entries_file() const;
  void open(const OpenCall& call) const;
  void show_life() const;
  void close() const;

  struct Others {
    /// Each one's open call and its `entries_file`. Their marks are gone now.
    std::vector<std::pair<std::optional<OpenCall>, std::filesystem::path>> crashed;
    /// The session of a live run that has a call open.
    std::string busy_session;
  };
  static Others collect(const std::filesystem::path& shelf);

 private:
  void write(std::string_view bytes) const;

  std::filesystem::path path_;
  File file_;
};

}  // namespace rein
