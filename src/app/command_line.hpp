#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <vector>

#include "config/layers.hpp"
#include "frontends/headless/exit_code.hpp"

namespace rein {

/// A flag that stands for one setting of one row.
struct SettingFlag {
  const char* flag;
  const char* row;
  const char* key;
  /// A list is added to the setting's own.
  Json value;
};

struct Invocation {
  enum class Command : std::uint8_t {
    run,
    demo,
    config_dump,
    doctor,
    login,
    trust,
    grants_list,
    grants_revoke,
    sessions_show
  };

  Command command = Command::run;
  /// The command's one word: a task, a name or an id.
  std::string argument;
  bool audit = false;
  bool json = false;
  bool no_stdin = false;
  std::string profile = kDefaultProfile;
  std::vector<std::string> patch_files;
  std::vector<SettingFlag> settings;
};

/// With nothing to run (help, the version, a mistake), it prints what is due and gives the code.
std::expected<Invocation, ExitCode> parse_command_line(int argc, const char* const* argv);

}  // namespace rein
