#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rein {

struct ShellWord {
  /// Without quotes. An expansion stays as it was written.
  std::string text;
  /// Whether the shell would put something else in its place.
  bool is_dynamic = false;
};

struct ShellScript {
  /// Each run of words between operators, those in substitutions included, without redirections.
  std::vector<std::vector<ShellWord>> commands;
  bool is_well_formed = true;
};

/// Bash's quoting, operators, substitutions and here-documents. It knows no keywords.
ShellScript split_shell_script(std::string_view text);

}  // namespace rein
