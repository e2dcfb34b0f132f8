#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/row.hpp"
#include "kernel/events.hpp"
#include "kernel/plugin.hpp"
#include "kernel/scope.hpp"

namespace rein {

/// Awaited before any plugin goes. Whoever runs work that relies on the others being there (an
/// agent, on its guards) brings it to rest, and keeps it there until `kUnloaded`.
inline constexpr Parallel<const Empty> kUnloading{"plugin/unloading"};
inline constexpr Emit<const Empty> kUnloaded{"plugin/unloaded"};

struct Mounting {
  const Row* row;
  const Plugin* plugin;
  /// The row's position, which orders its listeners whatever order it starts in.
  std::size_t rank;
};

/// The enabled rows in an order that starts each provider before those that need it. Refuses an
/// unknown plugin, a bad setting, a missing service, a second provider and a cycle, by row.
Result<std::vector<Mounting>> plan_mounting(std::span<const Row> rows,
                                            std::span<const Plugin> catalog, const Scope& level);

/// The plugins that are mounted on one level.
class Tree {
 public:
  explicit Tree(std::shared_ptr<Scope> level) : level_(std::move(level)) {}

  Scope& level() { return *level_; }

  /// Call it once. It starts nothing if the plan is refused. If a plugin then fails, the earlier
  /// ones stay until `close`.
  Result<> mount(std::span<const Row> rows, std::span<const Plugin> catalog);

  struct Change {
    /// After a failure the rows are as they were, though some may have been started again.
    Result<> result;
    /// The rows that differed, and those of them that were left as they were.
    std::vector<std::string> changed;
    std::vector<std::string> held;
    std::vector<std::shared_ptr<Scope>> started;
  };
  /// Makes `rows` the mounted ones: starts again those that differ and those that need them. A row
  /// stays if a scope that `needed` names could not do without it. `kUnloading` is not raised, so
  /// the caller has to keep all work at rest.
  Task<Change> change(std::vector<Row> rows, std::span<const Plugin> catalog,
                      std::vector<std::string> needed);

  /// Unloads a row's plugin, after those that need its service.
  Task<Result<>> unload(std::string id);

  /// Unloads everything and closes the level. The owner must await it.
  Task<> close();

 private:
  Result<> start(std::span<const Mounting> plan);
  Task<Result<>> switch_to(std::vector<Row> rows, std::span<const Plugin> catalog);
  Task<> close_at_rest(std::shared_ptr<Scope> scope);

  std::shared_ptr<Scope> level_;
  std::vector<std::shared_ptr<Scope>> mounted_;
  std::vector<Row> rows_;
  std::size_t unloading_ = 0;
};

}  // namespace rein
