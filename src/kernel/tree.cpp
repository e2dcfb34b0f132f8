#include "kernel/tree.hpp"

#include <algorithm>

#include <ranges>
#include <set>
#include "base/text.hpp"
#include "kernel/dispatch.hpp"

namespace rein {
namespace {

Result<const Plugin*> checked_plugin(const Row& row, std::span<const Plugin> catalog) {
  const auto plugin = std::ranges::find(catalog, row.name, &Plugin::name);
  if (plugin == catalog.end()) {
    std::vector<std::string> names;
    for (const auto& each : catalog) names.emplace_back(each.name);
    return row.mistake(
        "name", formatted("There is no plugin \"{}\". {}", row.name, suggestion(row.name, names)));
  }
  if (const auto checked = plugin->check(row.config); !checked) {
    return row.mistake("config." + checked.error().path, checked.error().message());
  }
  return &*plugin;
}

/// Orders rows by a depth-first walk along what they need.
class Planner {
 public:
  Planner(std::span<const Row> rows, std::span<const Plugin> catalog, const Scope& level)
      : rows_(rows), catalog_(catalog), level_(level) {}

  Result<std::vector<Mounting>> plan() && {
    for (const auto& row : rows_) {
      if (row.disabled) continue;
      if (auto added = add(row); !added) return fail(added.error());
    }
    for (const auto& mounting : enabled_) {
      if (auto placed = place(mounting); !placed) return fail(placed.error());
    }
    return std::move(ordered_);
  }

 private:
  Result<> add(const Row& row) {
    const auto plugin = checked_plugin(row, catalog_);
    if (!plugin) return fail(plugin.error());
    if (const auto* other = provider_of((*plugin)->provides)) {
      return row.mistake(
          "name", formatted(R"(The service "{}" already comes from row "{}". Disable one of the )"
                            R"(two, or swap that row's plugin with "name".)",
                            (*plugin)->provides, other->row->id));
    }
    enabled_.push_back(
        {.row = &row, .plugin = *plugin, .rank = static_cast<std::size_t>(&row - rows_.data())});
    return {};
  }

  const Mounting* provider_of(std::string_view service) const {
    const auto found = std::ranges::find_if(
        enabled_, [&](const Mounting& each) { return each.plugin->provides == service; });
    return service.empty() || found == enabled_.end() ? nullptr : &*found;
  }

  Result<> place(const Mounting& mounting) {
    const auto& row = *mounting.row;
    if (std::ranges::contains(ordered_, &row, &Mounting::row)) return {};
    const auto seen = std::ranges::find(path_, row.id);
    if (seen != path_.end()) {
      return row.mistake("name", formatted("These rows need each other in a cycle: {} -> {}.",
                                           joined({seen, path_.end()}, " -> "), row.id));
    }
    path_.push_back(row.id);
    for (const auto service : mounting.plugin->needs) {
      if (const auto* provider = provider_of(service)) {
        if (auto placed = place(*provider); !placed) return placed;
      } else if (!level_.offers(service)) {
        return missing(row, service);
      }
    }
    path_.pop_back();
    ordered_.push_back(mounting);
    return {};
  }

  /// Blames the line that disabled the provider if there is one, since that is what to change.
  std::unexpected<Error> missing(const Row& needy, std::string_view service) const {
    std::vector<std::string> providers;
    for (const auto& plugin : catalog_) {
      if (plugin.provides == service) providers.emplace_back(plugin.name);
    }
    for (const auto& row : rows_) {
      if (!std::ranges::contains(providers, row.name)) continue;
      return row.mistake("disabled", formatted(R"(It is disabled, but row "{}" needs its service )"
                                               R"("{}". Enable it, or disable that row too.)",
                                               needy.id, service));
    }
    return needy.mistake("name", formatted(R"(It needs the service "{}", which no row provides. )"
                                           "Insert a row with one of these plugins: {}.",
                                           service, joined(providers, ", ")));
  }

  std::span<const Row> rows_;
  std::span<const Plugin> catalog_;
  const Scope& level_;
  std::vector<Mounting> enabled_;
  std::vector<Mounting> ordered_;
  std::vector<std::string> path_;
};

std::unexpected<Error> located(const Row& row, const Error& error) {
  if (error.code == kBadSetting) {
    return row.mistake("config." + std::string(split(error.message, '"').at(1)), error.message);
  }
  return fail(error.code, "{}", row.mistake("", error.message).error().message);
}

bool differs(const std::vector<Row>& some, const std::vector<Row>& others, const std::string& id) {
  const auto enabled = [&](const std::vector<Row>& rows) {
    const auto row = std::ranges::find(rows, id, &Row::id);
    return row == rows.end() || row->disabled ? nullptr : &*row;
  };
  const auto* one = enabled(some);
  const auto* other = enabled(others);
  return one && other ? one->name != other->name || one->config != other->config : one != other;
}

Result<> apply_guarded(const Mounting& mounting, Scope& scope) {
  try {
    return mounting.plugin->apply(scope, mounting.row->config);
  } catch (...) {
    return current_exception_error();
  }
}

}  // namespace

Result<std::vector<Mounting>> plan_mounting(std::span<const Row> rows,
                                            std::span<const Plugin> catalog, const Scope& level) {
  return Planner(rows, catalog, level).plan();
}

Result<> Tree::mount(std::span<const Row> rows, std::span<const Plugin> catalog) {
  const auto plan = plan_mounting(rows, catalog, *level_);
  if (!plan) return fail(plan.error());
  rows_.assign_range(rows);
  return start(*plan);
}

Result<> Tree::start(std::span<const Mounting> plan) {
  for (const auto& mounting : plan) {
    if (std::ranges::contains(mounted_, mounting.row->id, &Scope::name)) continue;
    mounted_.push_back(level_->attach(mounting.row->id, mounting.rank + 1));
    if (const auto applied = apply_guarded(mounting, *mounted_.back()); !applied) {
      return located(*mounting.row, applied.error());
    }
  }
  return {};
}

Task<Result<>> Tree::switch_to(std::vector<Row> rows, std::span<const Plugin> catalog) {
  for (const auto& scope : std::vector(mounted_.rbegin(), mounted_.rend())) {
    if (differs(rows_, rows, scope->name())) co_await scope->close();
  }
  std::erase_if(mounted_, [](const auto& each) { return !each->is_open(); });
  rows_ = std::move(rows);
  if (level_->stop().requested()) co_return fail(kAborted, "rein is closing.");
  const auto started =
      plan_mounting(rows_, catalog, *level_).and_then(std::bind_front(&Tree::start, this));
  if (!started) co_await mounted_.back()->close();
  co_return started;
}

Task<Tree::Change> Tree::change(std::vector<Row> rows, std::span<const Plugin> catalog,
                                std::vector<std::string> needed) {
  Change change;
  std::set<std::string> ids(std::from_range, rows | std::views::transform(&Row::id));
  ids.insert_range(rows_ | std::views::transform(&Row::id));
  std::erase_if(ids, [&](const std::string& id) { return !differs(rows_, rows, id); });
  for (const auto& id : ids) {
    const auto scope = std::ranges::find(mounted_, id, &Scope::name);
    const bool stays = scope != mounted_.end() &&
                       std::ranges::any_of(needed, std::bind_front(&Scope::is_needed_by, *scope));
    (stays ? change.held : change.changed).push_back(id);
    if (!stays) continue;
    const auto place = std::ranges::find(rows, id, &Row::id);
    (place == rows.end() ? rows.emplace_back() : *place) = *std::ranges::find(rows_, id, &Row::id);
  }
  if (change.changed.empty()) co_return change;

  // Most mistakes show here, before anything that runs is disturbed.
  Tree trial(Scope::root([](std::string_view, const Error&) {}));
  change.result = trial.mount(rows, catalog);
  co_await trial.level_->close();
  if (!change.result) co_return change;

  const auto before = mounted_;
  auto old_rows = rows_;
  change.result = co_await switch_to(std::move(rows), catalog);
  if (!change.result) std::ignore = co_await switch_to(std::move(old_rows), catalog);
  std::ranges::copy_if(mounted_, std::back_inserter(change.started),
                       [&](const auto& each) { return !std::ranges::contains(before, each); });
  co_return change;
}

Task<> Tree::close_at_rest(std::shared_ptr<Scope> scope) {
  const Empty nothing;
  ++unloading_;
  if (const auto rested = co_await dispatch(*level_, kUnloading, nothing); !rested) {
    level_->report(rested.error());
  }
  co_await scope->close();
  std::erase_if(mounted_, [](const auto& each) { return !each->is_open(); });
  if (--unloading_ == 0) emit(*level_, kUnloaded, nothing);
}

Task<Result<>> Tree::unload(std::string id) {
  const auto found = std::ranges::find(mounted_, id, &Scope::name);
  if (found == mounted_.end()) co_return fail(kBadConfig, "No row \"{}\" is mounted.", id);
  co_await close_at_rest(*found);
  co_return {};
}

Task<> Tree::close() { return close_at_rest(level_); }

}  // namespace rein
