#pragma once

#include <expected>
#include <string>
#include <vector>

#include "config/layers.hpp"
#include "frontends/command.hpp"

namespace rein {

inline constexpr const char* kAbout =
    "rein turns a language model into a coding agent. With no command, it opens the terminal UI.";

inline constexpr const char* kSafeMode = "--safe-mode";

/// A flag that stands for one setting of one row.
struct SettingFlag {
  const char* flag;
  const char* row;
  const char* key;
  /// A list is added to the setting's own.
  Json value;
};

struct Invocation {
  Subcommand command;
  Arguments arguments;
  std::vector<SettingFlag> settings;
  /// A patch that comes after those of --patch, or null.
  Json rows;
  /// Patches that came through pipes, which can be read only once.
  std::shared_ptr<std::map<std::string, Document>> piped =
      std::make_shared<std::map<std::string, Document>>();

  /// As if it were given last. A flag with no value takes "".
  void add(const std::string& option, const std::string& value);
  void drop(const std::string& option);
};

/// Its own, and those that it has by its `setup`.
std::vector<Option> options_of(const Subcommand& command);

/// With nothing to run (help, the version, a mistake), it prints what is due and gives the code.
std::expected<Invocation, ExitCode> parse_command_line(int argc, const char* const* argv);

}  // namespace rein
