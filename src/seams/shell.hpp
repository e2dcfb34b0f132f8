// The seam for running command lines.
#pragma once

#include <string>
#include <string_view>

#include "seams/subprocess.hpp"

namespace rein {

class Shell {
 public:
  static constexpr std::string_view kService = "shell";
  virtual ~Shell() = default;

  /// Runs `script` in a fresh shell, on the terms of `Subprocess::run`. All output is
  /// `Stream::out`, and nothing waits for a person: no editor, pager or prompt.
  virtual Task<Result<Exit>> run(Actor actor, std::string script, std::string cwd, OutputSink sink,
                                 Stop stop) = 0;
};

}  // namespace rein
