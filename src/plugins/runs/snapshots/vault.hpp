#pragma once

#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/sqlite.hpp"
#include "plugins/runs/snapshots/version.hpp"
#include "seams/snapshots.hpp"

namespace rein {

/// One working folder's saved contents, and its record of what each turn changed. It blocks. The
/// database is opened on first use, so a run in which nothing changes never loads SQLite.
class Vault {
 public:
  struct Object {
    Digest digest;
    /// As `compressed` gave it.
    std::string frame;
  };
  /// What one call, or one look between calls, adds to a turn.
  struct Record {
    RecordedTurn turn;
    std::vector<Change> changes;
    /// A change that another turn has recorded since this time is that turn's.
    std::int64_t began_ns = std::numeric_limits<std::int64_t>::max();
    /// A clause, if what commands changed is not known.
    std::string blind_because;
    std::vector<std::string> notes;
  };
  /// Some turns, with all their changes in the order in which they were made.
  struct Turns : TurnsFound {
    std::vector<std::int64_t> numbers;
    std::vector<Change> changes;
  };
  struct Undone : Turns {
    std::int64_t rewind = 0;
    std::string fork;
  };

  explicit Vault(std::filesystem::path file) : file_(std::move(file)) {}

  bool exists() const;

  // Each write is on the disk when it returns. An error's message is a clause.
  Result<> put(const std::vector<Object>& objects);
  /// Verified against its digest.
  Result<std::string> get(const Digest& digest);
  Result<> record(const Record& record);

  Result<Turns> to_undo(const std::optional<std::vector<std::int64_t>>& starts);
  /// With no rewind if there is none.
  Result<Undone> to_redo();
  /// Until `end_rewind`, the turns count for both an undo and a redo, so either can finish one that
  /// failed or was killed. `rewind` is 0 for a new undo.
  Result<std::int64_t> begin_rewind(std::int64_t rewind, const Turns& turns,
                                    const std::string& fork);
  Result<> end_rewind(std::int64_t rewind, bool is_undo);

  Result<std::int64_t> size();
  /// Drops what nothing refers to, then the oldest turns but the last, until it fits in `most`.
  Result<> shrink(std::int64_t most, const std::vector<Digest>& in_use);

 private:
  Result<Database*> open();
  Result<> change(const std::function<void(Database&)>& work);

  std::filesystem::path file_;
  std::unique_ptr<Database> database_;
};

}  // namespace rein
