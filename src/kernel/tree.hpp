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

  /// Starts nothing if the plan is refused. If a plugin then fails, the earlier ones stay until
  /// `close`.
  Result<> mount(std::span<const Row> rows, std::span<const Plugin> catalog);

  /// Unloads a row's plugin, after those that need its service.
  Task<Result<>> unload(std::string id);

  /// Unloads everything and closes the level. The owner must await it.
  Task<> close();

 private:
  Task<> close_at_rest(std::shared_ptr<Scope> scope);

  std::shared_ptr<Scope> level_;
  std::vector<std::shared_ptr<Scope>> mounted_;
  std::size_t next_rank_ = 1;
  std::size_t unloading_ = 0;
};

}  // namespace rein
