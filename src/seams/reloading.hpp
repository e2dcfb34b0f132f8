// Taking up edits to the settings and to plugins while rein runs.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kernel/tree.hpp"

namespace rein {

class Reloader {
 public:
  static constexpr std::string_view kService = "reloader";
  virtual ~Reloader() = default;

  /// Is awaited before each turn and each slash command, by a caller that holds no lease on a
  /// plugin that may go. It changes nothing while any agent is in a turn.
  virtual Task<> take_up_edits() = 0;
};

inline Task<> take_up_edits(const Scope& from) {
  if (auto* reloader = from.find<Reloader>()) co_await reloader->take_up_edits();
}

struct Composition {
  /// With their variables filled in, and as they were written.
  std::vector<Row> rows;
  std::vector<Row> written_rows;
  /// What each file that an agent might reach held, by its absolute path with no link followed.
  std::map<std::string, Json> sources;
  /// Files and folders whose present content the user has trusted.
  std::vector<std::string> trusted;
  std::vector<std::string> warnings;
};

/// From the program that mounted the tree.
struct Composer {
  static constexpr std::string_view kService = "composer";

  Tree& tree;
  std::span<const Plugin> catalog;
  Composition first;
  /// Reads the files again.
  std::function<Result<Composition>()> compose;
};

struct Refresh {
  /// The user has asked, so what is switched off is tried again.
  bool is_asked_for = false;
  /// False for a file that an agent could have written. It then tells the user.
  std::function<bool(const std::string& path)> may_load;
  /// What was loaded anew, for the user.
  std::vector<std::string> reloaded;
};
/// Once the tree is mounted, and then whenever edits are taken up. A plugin that has files of its
/// own loads them here.
inline constexpr Parallel<Refresh> kRefresh{"plugin/refresh"};

struct PluginState {
  std::string name;
  std::string path;
  /// Why it is switched off. Empty if it works.
  std::string problem;
  bool is_guard = false;
  /// Such as "tool word_count".
  std::vector<std::string> adds;

  std::string text() const;

  static void describe(Fields<PluginState>& fields) {
    fields.required("name", &PluginState::name);
    fields.required("path", &PluginState::path);
    fields.required("problem", &PluginState::problem);
    fields.required("guard", &PluginState::is_guard);
    fields.required("adds", &PluginState::adds);
  }
};
/// Collects the plugins that are not built in.
inline constexpr Emit<std::vector<PluginState>> kListPlugins{"plugin/list"};

inline constexpr const char* kNoPlugins =
    "There are no plugins. Start one with: rein plugin new NAME";

}  // namespace rein
