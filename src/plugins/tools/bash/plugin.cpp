#include "plugins/tools/bash/plugin.hpp"

#include "async/clock.hpp"
#include "base/text.hpp"
#include "seams/bounded_output.hpp"
#include "seams/shell.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

struct Config {
  Duration timeout = std::chrono::minutes(2);
  Duration max_timeout = std::chrono::hours(1);
  std::size_t max_bytes = 32'000;

  static void describe(Fields<Config>& fields) {
    fields.optional("timeout", &Config::timeout, "How long a command may run unless it asks.");
    fields.optional("maxTimeout", &Config::max_timeout, "The longest that it may ask for.");
    fields.optional("maxBytes", &Config::max_bytes, "The most output that the model gets whole.")
        .at_least(1000);
  }
};

struct BashTool {
  static constexpr ToolInfo kInfo{
      .name = "bash",
      .description =
          "Run a command in a fresh bash, with no input and no terminal. Returns stdout and stderr "
          "together, and the exit code unless it is 0. The folder and variables do not carry over "
          "between calls. Long output is cut in the middle and saved to a file. Start a server "
          "with & and redirect its output. Variables named like secrets are unset."};

  struct Args {
    std::string command;
    std::string description;
    std::optional<std::int64_t> timeout_ms;
    std::optional<std::string> workdir;

    static void describe(Fields<Args>& fields) {
      fields.required("command", &Args::command, "The command line.").not_empty();
      fields.optional("description", &Args::description,
                      "A few words on its purpose, for the user.");
      fields
          .optional("timeoutMs", &Args::timeout_ms,
                    "Milliseconds until it is killed. Set it for a slow build or test run.")
          .at_least(1);
      fields.optional("workdir", &Args::workdir,
                      "The folder to run in, if not the working folder.");
    }
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    const auto timeout =
        args.timeout_ms ? std::min(Duration(*args.timeout_ms), config.max_timeout) : config.timeout;
    const Deadline deadline(timeout, call.stop);
    BoundedOutput output(fs, "bash", config.max_bytes);
    const auto exit = co_await shell.run(
        std::move(args.command), args.workdir ? call.absolute(*args.workdir) : call.cwd(),
        [&](Stream, std::string_view bytes) { return output.add(bytes); }, deadline.stop());
    if (!exit) co_return fail(exit.error());

    ToolOutput result{.content = co_await output.finish(),
                      .meta = JsonObject{{"exitCode", exit->code}}};
    const auto note = [&](std::string_view text) {
      if (!result.content.empty() && !result.content.ends_with('\n')) result.content += '\n';
      result.content += text;
    };
    if (result.content.empty()) note("(no output)");
    if (exit->stopped && call.stop.requested()) {
      note("[cancelled: the command was killed, and may have done part of its work]");
      result.error_code = kAborted;
    } else if (exit->stopped) {
      note(formatted("[timed out after {} and was killed; timeoutMs can be up to {}]",
                     duration_text(timeout), config.max_timeout.count()));
    } else if (exit->code != 0) {
      note(formatted("[exit code: {}]", exit->code));
    }
    co_return result;
  }

  Config config;
  Shell& shell;
  Fs& fs;
};

Result<> apply(Scope& scope, Config config, Tools& tools, Shell& shell, Fs& fs) {
  return tools.add(scope, BashTool{config, shell, fs});
}

}  // namespace

Plugin bash_tool_plugin() { return make_plugin("tool-bash", &apply); }

}  // namespace rein
