// Running a program that the model wrote, in the sandbox.
#pragma once

#include "io/json_rpc.hpp"
#include "seams/fs.hpp"
#include "seams/subprocess.hpp"
#include "seams/tool.hpp"

namespace rein {

struct ScriptLimits {
  Duration timeout = std::chrono::hours(1);
  Duration busy_time = std::chrono::minutes(1);
  std::size_t memory_mb = 512;
  std::size_t max_bytes = 32'000;

  template <class T>
  static void describe_in(Fields<T>& fields) {
    fields.template optional<Duration>("timeout", &T::timeout,
                                       "How long a program may take in all.");
    fields.template optional<Duration>("busyTime", &T::busy_time, "How long it may compute.");
    fields.template optional<std::size_t>("memoryMb", &T::memory_mb).range(8, 16'384);
    fields
        .template optional<std::size_t>("maxBytes", &T::max_bytes,
                                        "The most output that the model gets whole.")
        .at_least(1000);
  }
};

/// What a program can ask of rein.
class ScriptHost {
 public:
  virtual ~ScriptHost() = default;
  /// The stop is requested when the program ends.
  virtual Task<Result<Json>> answer(Json params, Stop stop) = 0;
  virtual void hear(std::string_view /*method*/, std::string_view /*text*/) {}
  /// For the model to read after the output.
  virtual std::string remarks(bool has_failed) const = 0;
};

struct ScriptRunner {
  /// `script` is the `Script` of js/script.ts. It returns once `host` has nothing left to answer.
  Task<Result<ToolOutput>> run(ToolCall& call, JsonObject script, ScriptHost& host) const;

  ScriptLimits limits;
  Subprocess& subprocess;
  Fs& fs;
};

}  // namespace rein
