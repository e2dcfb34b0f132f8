// The seam for what turns changed in a working folder, and for taking that back.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "async/task.hpp"

namespace rein {

struct RecordedTurn {
  std::string session;
  std::int64_t turn = 0;
  /// The time of its `turn/start`, by which it is known in every fork that has it.
  std::int64_t started_at = 0;
};

struct TurnChoice {
  /// The working folder, as a real path.
  std::string cwd;
  /// By `started_at`. Unset for the last one that changed anything. Undone turns are passed over.
  std::optional<std::vector<std::int64_t>> turns;
};

struct TurnsFound {
  /// Oldest first. Those that changed nothing are not among them.
  std::vector<RecordedTurn> turns;
  /// What was not seen or is no longer kept, as sentences.
  std::vector<std::string> notes;
};

struct TurnDiff : TurnsFound {
  /// In git's format.
  std::string patch;
};

/// What becomes of one path.
struct FileStep {
  enum class Action : std::uint8_t { restore, create, remove, leave, fail };

  /// From the working folder, if it is inside it. A folder's ends in a slash.
  std::string path;
  Action action = Action::leave;
  /// A clause. It is always there for `leave` and `fail`.
  std::string reason;
};
constexpr auto names_of(FileStep::Action /*unused*/) {
  return std::array{"restore", "create", "remove", "leave", "fail"};
}

/// An undo or a redo that is worked out, and has changed nothing yet.
class Rewind : public TurnsFound {
 public:
  virtual ~Rewind() = default;
  /// Looks at each path again just before changing it, and returns what became of each. An undo
  /// remembers `fork`, for the redo.
  virtual Task<Result<std::vector<FileStep>>> apply() = 0;

  std::vector<FileStep> steps;
  /// The session that took the conversation back, if one did.
  std::string fork;
};

class Snapshots {
 public:
  static constexpr std::string_view kService = "snapshots";

  virtual ~Snapshots() = default;
  virtual Task<Result<TurnDiff>> diff(TurnChoice choice) = 0;
  virtual Task<Result<std::unique_ptr<Rewind>>> plan_undo(TurnChoice choice) = 0;
  /// For the last undo in that folder that has not been redone.
  virtual Task<Result<std::unique_ptr<Rewind>>> plan_redo(std::string cwd) = 0;

  struct Tidying {
    /// Drops the snapshots of folders that are gone, or were last used before `unused_since`.
    bool deletes = false;
    std::int64_t unused_since = 0;
  };
  /// Returns the bytes that are still in use.
  virtual Task<Result<std::int64_t>> tidy(Tidying tidying) = 0;
};

}  // namespace rein
