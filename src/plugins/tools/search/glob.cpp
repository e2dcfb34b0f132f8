#include "base/text.hpp"
#include "plugins/tools/search/plugin.hpp"
#include "plugins/tools/search/ripgrep.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostFiles = 100;

struct GlobTool {
  static constexpr ToolInfo kInfo{
      .name = "glob",
      .description =
          "List the files whose path matches a glob, newest first. What git ignores is listed only "
          "if nothing else matches, or if you name its folder.",
      .mode = ToolMode::parallel};

  struct Args {
    std::string pattern;
    std::optional<std::string> path;

    static void describe(Fields<Args>& fields) {
      fields
          .required("pattern", &Args::pattern,
                    "Such as src/**/*.{c,h}. With no slash, it matches names at any depth.")
          .not_empty();
      fields.optional("path", &Args::path, "The folder to search, if not the working folder.");
    }
  };

  struct Value {
    std::vector<std::string> paths;
    std::string incomplete;

    static void describe(Fields<Value>& fields) {
      fields.required("paths", &Value::paths);
      fields.optional("incomplete", &Value::incomplete, "Why, if it is.");
    }
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    const auto root = co_await ripgrep.root(call, args.path, args.pattern);
    if (!root) co_return fail(root.error());
    if (root->target != ".") {
      co_return fail(kInvalidArguments,
                     "The parameter \"path\" must be a folder, and it is a file.");
    }
    std::vector<std::string> options{"--files", "--follow", "--sortr=modified"};
    auto found = co_await ripgrep.run(*root, options, call.stop);
    if (found && found->output.empty() && found->caveat.empty()) {
      options.emplace_back("--no-ignore");
      found = co_await ripgrep.run(*root, options, call.stop);
    }
    if (!found) co_return fail(found.error());

    std::vector<std::string> paths;
    for (const auto line : split(found->output, '\n')) paths.push_back(root->shown(line));
    if (call.caller)
      co_return ToolOutput{.content = joined(paths, "\n"),
                           .value = to_json(Value{paths, found->caveat})};
    const auto text =
        paths.empty() ? formatted("No file under {} matches.", root->folder)
                      : co_await ripgrep.present(call.actor, std::move(paths), kMostFiles, "files");
    co_return ToolOutput::text(text + found->caveat);
  }

  Ripgrep ripgrep;
};

Result<> apply(Scope& scope, Empty /*config*/, Tools& tools, Subprocess& subprocess, Fs& fs) {
  return tools.add(scope, GlobTool{{subprocess, fs}});
}

}  // namespace

Plugin glob_tool_plugin() { return make_plugin("tool-glob", &apply); }

}  // namespace rein
