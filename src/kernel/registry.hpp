#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/scope.hpp"

namespace rein {

/// Named things that plugins contribute, such as tools. Each lasts as long as the scope that added
/// it, and hides one of the same name on an outer level. The registry must outlive those scopes,
/// as a service does its dependents.
template <class T>
class Registry {
 public:
  /// `noun` names an entry in errors.
  explicit Registry(std::string_view noun) : noun_(noun) {}

  Result<> add(Scope& scope, std::string name, std::unique_ptr<T> value) {
    auto& entries = levels_[&scope.level()];
    const auto [entry, added] = entries.try_emplace(std::move(name), &scope, std::move(value));
    if (!added) {
      return fail(kBadConfig, R"(The {} "{}" already comes from "{}". Disable one of the two.)",
                  noun_, entry->first, entry->second.owner->name());
    }
    scope.defer([this, &entries, entry, level = &scope.level()] {
      entries.erase(entry);
      if (entries.empty()) levels_.erase(level);
    });
    return {};
  }

  /// The nearest entry of that name, or null.
  Leased<T> find(const Scope& from, std::string_view name) const {
    for (const auto* level = &from.level(); level; level = level->outer_level()) {
      const auto entries = levels_.find(level);
      if (entries == levels_.end()) continue;
      const auto entry = entries->second.find(name);
      if (entry == entries->second.end()) continue;
      if (auto value = entry->second.owner->lease(entry->second.value.get())) return value;
    }
    return nullptr;
  }

  struct Visible {
    std::string name;
    std::size_t rank;
    Leased<T> value;
  };

  /// What `find` would give for each name, in the order of the names.
  std::vector<Visible> visible(const Scope& from) const {
    std::vector<Visible> result;
    for (const auto* level = &from.level(); level; level = level->outer_level()) {
      const auto entries = levels_.find(level);
      if (entries == levels_.end()) continue;
      for (const auto& [name, entry] : entries->second) {
        const auto place = std::ranges::lower_bound(result, name, {}, &Visible::name);
        if (!entry.owner->is_open() || (place != result.end() && place->name == name)) continue;
        result.insert(place, {name, entry.owner->rank(), entry.owner->lease(entry.value.get())});
      }
    }
    return result;
  }

  std::vector<std::string> names(const Scope& from) const {
    std::vector<std::string> result;
    for (auto& entry : visible(from)) result.push_back(std::move(entry.name));
    return result;
  }

 private:
  struct Entry {
    const Scope* owner;
    std::unique_ptr<T> value;
  };

  std::string_view noun_;
  std::map<const Scope*, std::map<std::string, Entry, std::less<>>> levels_;
};

}  // namespace rein
