#pragma once

#include <sys/types.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "async/condition.hpp"
#include "async/event_loop.hpp"
#include "base/file.hpp"

namespace rein {

struct SpawnOptions {
  /// The path of the executable.
  std::string program;
  std::vector<std::string> argv;
  /// "NAME=value".
  std::vector<std::string> environment;
  std::string cwd;
  bool merge_output = false;
  /// Whether it gets a pipe to read from, and not an empty input.
  bool has_input = false;
  /// They become its descriptors 3, 4 and so on.
  std::vector<int> descriptors;
  bool dies_with_us = true;
  /// More of the environment, which must last until `spawn` returns.
  std::vector<const char*> inherited;
};

/// For `execve`. They point into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

/// A child in a session of its own, with no terminal. It is killed if this object or
/// this process goes first.
class ChildProcess {
  struct Key {};

 public:
  struct Output {
    bool is_stderr;
    /// Lasts until the next `read`.
    std::string_view bytes;
  };

  static SystemResult<std::unique_ptr<ChildProcess>> spawn(const SpawnOptions& options);
  /// Each later child enters this Landlock ruleset, in a domain of its own.
  static void confine_children(File ruleset);
  /// For a process that adopts orphans: reaps those that have ended.
  static void reap_adopted();

  ChildProcess(Key /*key*/, pid_t pid);
  ChildProcess(ChildProcess&&) = delete;
  ~ChildProcess();

  /// Nobody else can get this id before `reap`, nor while its group has members.
  pid_t pid() const { return pid_; }

  /// Nothing on `stop`, or once the child has exited and its output is read. A descendant that
  /// holds the output open is listened to for a tenth of a second more.
  Task<std::optional<Output>> read(Stop stop);

  /// With `has_input`. False if the child has closed its input, or on `stop`.
  Task<bool> write(std::string bytes, Stop stop);
  void close_input() { input_ = {}; }

  /// Set once `read` has seen the exit: the code, or 128 plus the signal.
  std::optional<int> exit_code() const { return exit_code_; }

  /// After the exit: frees the id, and says whether others of its process group live on.
  bool reap();

  /// Lets it run on after this object has gone.
  void release() { is_released_ = true; }

  /// The pipes that a descendant still holds. It dies at its next write unless they are read.
  std::vector<File> take_open_pipes();

 private:
  struct Pipe {
    File file;
    std::optional<DescriptorWatch> watch;
    /// Once we stop listening, how much is left to read.
    std::optional<std::size_t> left;
  };

  void watch(Pipe& pipe, File file);
  void check_exit();
  void stop_listening();
  std::string_view read_now(Pipe& pipe);

  pid_t pid_;
  Condition changed_;
  File input_;
  Pipe exit_;
  std::array<Pipe, 2> pipes_;
  std::optional<int> exit_code_;
  std::optional<Timer> linger_;
  bool is_listening_ = true;
  bool is_reaped_ = false;
  bool is_released_ = false;
  std::array<char, 65'536> buffer_;
};

}  // namespace rein
