// rein inside another program. docs/library.md is the guide.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/api.hpp"
#include "app/helper_roles.hpp"
#include "kernel/tree.hpp"

namespace rein {

/// An event loop and a tree of the plugins that the program adds. It reads no profile or patch.
/// A service of the core that none of them provides comes from rein's own plugin: the loop, the
/// API, the registries, the clock, HTTP, credentials and the store.
///
/// It belongs to the thread that made it, which can have one at a time. Plugins work only while a
/// call of `run`, `call` or `wait` does.
class Harness {
 public:
  /// Make it before `main` does anything else: in a process that a plugin has started as its helper
  /// it never returns. `roles` are the helpers of the plugins that will be added.
  Harness(int argc, char** argv, std::initializer_list<HelperRole> roles = {});
  Harness(Harness&&) = delete;
  /// Ends what is running, and closes the logs.
  ~Harness();

  /// `settings` are what a row's `config` would be. Only before the first call.
  Harness& add(Plugin plugin, JsonObject settings = {});
  /// Adds the row "llm-" + `name`, such as "deepseek". The first that is usable gives the model,
  /// unless `llm_plugin()` is added with one.
  Harness& add_provider(const std::string& name, JsonObject settings = {});

  /// Runs a turn to its end. The first makes a session in the working folder, and the others go on
  /// with it. An error means that the turn could not begin; how it ended is in the result.
  Result<RunResult> run(std::string prompt);

  /// Calls any method of api/methods.hpp.
  template <class Method>
  Result<typename Method::Reply> call(Method params) {
    return api().and_then([&](Api* table) { return wait(table->call(std::move(params))); });
  }

  /// Mounts the plugins if that has not been tried. For subscriptions, and calls side by side.
  Result<Api*> api();
  /// Runs the loop until `task` ends.
  template <class T>
  T wait(Task<T> task) {
    return loop_->run(std::move(task));
  }

 private:
  void add_row(std::string name, JsonObject settings);
  Result<> mount();

  std::unique_ptr<EventLoop> loop_;
  std::vector<Plugin> catalog_;
  std::vector<Row> rows_;
  Tree tree_;
  std::optional<Result<Api*>> api_;
  std::string session_id_;
};

}  // namespace rein
