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
#include "kernel/events.hpp"

namespace rein {

using Environment = std::map<std::string, std::string>;

struct Command {
  /// The program is looked up on the provider's side: "rg" is always rein's own.
  std::vector<std::string> argv;
  /// Absolute.
  std::string cwd;
  /// Set on top of what the provider lets a child inherit.
  Environment environment;
  /// Sends stderr to stdout, which keeps the order between them.
  bool merge_output = false;
};

enum class Stream : std::uint8_t { out, err };

/// The program is not read from until the sink returns. The bytes last that long.
using OutputSink = std::function<Task<>(Stream, std::string_view)>;

struct Exit {
  /// 128 plus the signal's number if one ended it.
  int code = 0;
  /// Whether it was ended because of the stop.
  bool stopped = false;
};

class Subprocess {
 public:
  static constexpr std::string_view kService = "subprocess";
  virtual ~Subprocess() = default;

  /// Runs a program with no input and no terminal, and returns when it exits, even if a child of
  /// it still holds the output open. On `stop`, it and all that it started are ended first. What
  /// it leaves running otherwise ends with the provider. An error means that it never started.
  virtual Task<Result<Exit>> run(Command command, OutputSink sink, Stop stop) = 0;
};

/// What a child is about to inherit. A plugin that keeps a secret in a variable removes it.
inline constexpr Emit<Environment> kChildEnvironment{"subprocess/environment"};

}  // namespace rein
