#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "kernel/tree.hpp"
#include "seams/actor.hpp"
#include "seams/agents.hpp"
#include "support/fake_clock.hpp"
#include "support/memory_store.hpp"
#include "support/scripted_http.hpp"

namespace rein::testing {

/// The value of a result that has to be one.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

inline constexpr const char* kMemoryStore = "- {id: session-store, name: session-store-memory}\n";
inline constexpr const char* kSqliteStore = "- {id: session-store, name: session-store-sqlite}\n";
inline constexpr const char* kMemoryFs = "- {id: fs, name: fs-memory}\n";

inline constexpr const char* kSandboxed =
    "- {id: fs, name: fs-sandbox}\n- {id: subprocess, name: subprocess-sandbox}\n";

/// The shipped tree, through the real loader, in a temporary home and workspace. The network and
/// the clock are fakes, and files and processes are unconfined, unless `patch` says otherwise.
/// It loads no instruction files or skills, which would be the user's, and take another thread.
class Rig {
 public:
  explicit Rig(const std::string& patch = "");
  Rig(Rig&&) = delete;
  ~Rig();

  template <class T>
  T run(Task<T> task) {
    return loop.run(std::move(task));
  }

  template <class Service>
  Service& service() {
    return *tree.level().attach("test's use")->require<Service>();
  }

  /// Where a test registers its listeners and tools.
  Scope& scope() { return *scope_; }

  /// Made on first use.
  Agent& agent();
  Actor actor() { return {agent().session().id()}; }
  /// Sends a follow-up and waits until the agent is idle.
  void ask(std::string text = "Do it.");
  void run_until(const std::function<bool()>& holds);

  /// What the agent's log holds on the disk, whatever is mounted now.
  std::vector<Event> stored();

  /// Where a store of files keeps the agent's session. Empty before its first write.
  std::filesystem::path session_folder();
  std::string path(std::string_view name) const { return workspace_ / name; }
  void write(std::string_view name, std::string_view bytes) const;
  std::string read(std::string_view name) const;

  EventLoop loop;
  ModelScript model;
  MemoryDisk disk;
  /// What the kernel was told of failures that had no caller.
  std::vector<std::string> reports;
  std::vector<Plugin> catalog;
  std::vector<Row> rows;
  Tree tree;

 private:
  TempFolder home_ = TempFolder::create("rein-test").value();
  std::filesystem::path workspace_ = home_.path() / "work";
  std::shared_ptr<Scope> scope_;
  std::shared_ptr<Agent> agent_;
};

/// Reads to the end of what is written.
Task<Result<std::vector<Event>>> read_all(LogReader& reader);

}  // namespace rein::testing
