// The seam for running programs.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "async/stop.hpp"
#include "async/task.hpp"
#include "base/environment.hpp"
#include "kernel/events.hpp"
#include "seams/actor.hpp"

namespace rein {

/// Waits for more of a program's input. Empty at its end, and on the stop, which is requested when
/// the program has ended.
using InputSource = std::function<Task<std::string>(Stop)>;

/// All of `bytes`, and then the end.
inline InputSource input_of(std::string bytes) {
  return
      [bytes = std::move(bytes)](const Stop&) mutable { return ready(std::exchange(bytes, {})); };
}

struct Command {
  /// The program is looked up on the provider's side: "rg" and "rein" are always rein's own.
  std::vector<std::string> argv;
  /// Absolute.
  std::string cwd;
  /// Set on top of what the provider lets a child inherit.
  Environment environment;
  /// Sends stderr to stdout, which keeps the order between them.
  bool merge_output = false;
  /// Unset for no input.
  InputSource input;

  static void describe(Fields<Command>& fields) {
    fields.required("argv", &Command::argv);
    fields.required("cwd", &Command::cwd);
    fields.optional("environment", &Command::environment);
    fields.optional("mergeOutput", &Command::merge_output);
  }
};

enum class Stream : std::uint8_t { out, err };

/// The program is not read from until the sink returns. The bytes last that long.
using OutputSink = std::function<Task<>(Stream, std::string_view)>;

struct Exit {
  /// 128 plus the signal's number if one ended it.
  int code = 0;
  /// Whether it was ended because of the stop.
  bool stopped = false;

  static void describe(Fields<Exit>& fields) {
    fields.required("code", &Exit::code);
    fields.optional("stopped", &Exit::stopped);
  }
};

class Subprocess {
 public:
  static constexpr std::string_view kService = "subprocess";
  virtual ~Subprocess() = default;

  /// Runs a program with no terminal, and returns when it exits, even if a child of
  /// it still holds the output open. On `stop`, it and all that it started are ended first. What
  /// it leaves running otherwise ends with the provider. An error means that it never started.
  virtual Task<Result<Exit>> run(Actor actor, Command command, OutputSink sink, Stop stop) = 0;
};

/// For the user's own servers and plugins, which no sandbox confines and no session owns.
class HostPrograms {
 public:
  static constexpr std::string_view kService = "host";
  virtual ~HostPrograms() = default;

  /// As `Subprocess::run`, but all that the program started ends with it, and with rein however
  /// that ends.
  virtual Task<Result<Exit>> run(Command command, OutputSink sink, Stop stop) = 0;
};

/// What a child is about to inherit. A plugin that keeps a secret in a variable removes it.
inline constexpr Emit<Environment> kChildEnvironment{"subprocess/environment"};

}  // namespace rein
