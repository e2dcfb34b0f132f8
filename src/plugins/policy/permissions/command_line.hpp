#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rein {

struct CommandPart {
  /// The words without their quotes, a space between each, and the program without its folder.
  std::string text;
  /// Set if a word is only known when it runs: what comes before that word.
  std::optional<std::string> known_start;
};

struct CommandLine {
  /// Every simple command that the line would run, in lists, pipes, substitutions, `sh -c`, and
  /// behind programs such as `env` and `xargs`.
  std::vector<CommandPart> parts;
  /// False if it could run something that is not among them, other than from a file.
  bool is_understood = true;
};

CommandLine parse_command_line(std::string_view text);

}  // namespace rein
