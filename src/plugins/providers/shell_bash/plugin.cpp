#include "plugins/providers/shell_bash/plugin.hpp"

#include "seams/shell.hpp"

namespace rein {
namespace {

struct Config {
  std::string program = "bash";

  static void describe(Fields<Config>& fields) {
    fields.optional("program", &Config::program, "The bash to run.").not_empty();
  }
};

class BashShell final : public Shell {
 public:
  BashShell(std::string program, Subprocess& subprocess)
      : program_(std::move(program)), subprocess_(subprocess) {}

  Task<Result<Exit>> run(Actor actor, std::string script, std::string cwd, OutputSink sink,
                         Stop stop) override {
    Command command{.argv = {program_, "-c", "--", std::move(script)},
                    .cwd = std::move(cwd),
                    .environment = {{"NO_COLOR", "1"},
                                    {"TERM", "dumb"},
                                    {"PAGER", "cat"},
                                    {"GIT_PAGER", "cat"},
                                    {"EDITOR", "false"},
                                    {"VISUAL", "false"},
                                    {"GIT_EDITOR", "true"},
                                    {"GIT_TERMINAL_PROMPT", "0"},
                                    {"DEBIAN_FRONTEND", "noninteractive"},
                                    {"GIT_SEQUENCE_EDITOR", "true"},
                                    {"PIP_NO_INPUT", "1"}},
                    .merge_output = true};
    return subprocess_.run(std::move(actor), std::move(command), std::move(sink), std::move(stop));
  }

 private:
  std::string program_;
  Subprocess& subprocess_;
};

Result<std::unique_ptr<Shell>> apply(Scope& /*scope*/, Config config, Subprocess& subprocess) {
  return std::make_unique<BashShell>(std::move(config.program), subprocess);
}

}  // namespace

Plugin shell_bash_plugin() { return make_plugin("shell-bash", &apply); }

}  // namespace rein
