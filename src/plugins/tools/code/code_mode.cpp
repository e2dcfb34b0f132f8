#include "base/embedded.hpp"
#include "base/text.hpp"
#include "plugins/tools/code/declarations.hpp"
#include "plugins/tools/code/dispatcher.hpp"
#include "plugins/tools/code/plugin.hpp"
#include "seams/per_agent.hpp"
#include "seams/prompt.hpp"

namespace rein {
namespace {

struct Config : ScriptLimits {
  bool hides_tools = false;
  std::size_t max_parallel_calls = 10;

  static void describe(Fields<Config>& fields) {
    fields.optional("hideTools", &Config::hides_tools,
                    "Leave the model only run_code to call directly.");
    fields.optional("maxParallelCalls", &Config::max_parallel_calls).range(1, 256);
    describe_in(fields);
  }
};

struct RunCodeTool {
  // What it changes, it changes through calls that are watched one by one.
  static constexpr ToolInfo kInfo{.name = kRunCode,
                                  .description =
                                      "Run a TypeScript program that calls tools as await "
                                      "tools.NAME(args). You get only what it prints and returns.",
                                  .effect = Effect::none};

  struct Args {
    std::string code;
    std::string description;

    static void describe(Fields<Args>& fields) {
      fields.required("code", &Args::code, "The body of an async function.").not_empty();
      fields.optional("description", &Args::description,
                      "A few words on its purpose, for the user.");
    }
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    JsonArray names;
    for (const auto& tool : tools.visible(call.agent.scope(), Exposure::sent)) {
      if (tool->schema().name != kRunCode) names.emplace_back(tool->schema().name);
    }
    Dispatcher dispatcher(tools, call, most_at_once);
    co_return co_await runner.run(call, {{"code", args.code}, {"tools", std::move(names)}},
                                  dispatcher);
  }

  ScriptRunner runner;
  Tools& tools;
  std::size_t most_at_once;
};

/// The loop itself waits for the second, so it stays a call of its own.
bool stays_direct(std::string_view name) { return name == kRunCode || name == "structured_output"; }

class Declarations {
 public:
  Declarations(Scope& scope, Tools& tools, bool hides_tools)
      : tools_(tools), hides_tools_(hides_tools), written_(scope) {
    scope.on(kAssemblePrompt, std::bind_front(&Declarations::assemble, this));
  }

 private:
  struct Written {
    std::vector<ToolSchema> sent;
    std::string text;
  };

  Task<Result<Assembly>> assemble(Agent& agent, Next<Assembly> next) {
    auto assembly = co_await std::move(next)();
    if (!assembly || !std::ranges::contains(assembly->tools, kRunCode, &ToolSchema::name))
      co_return assembly;
    auto& written = written_.of(agent);
    if (written.sent != assembly->tools) written = {assembly->tools, text_for(agent.scope())};
    assembly->system += written.text;
    if (hides_tools_)
      std::erase_if(assembly->tools, [](auto& each) { return !stays_direct(each.name); });
    co_return assembly;
  }

  /// Of the listed tools, only those are here whose value is not text, and none of a server's:
  /// those come and go, and a change of the prompt costs the provider's cache.
  std::string text_for(const Scope& scope) const {
    std::string members;
    for (const auto exposure : {Exposure::sent, Exposure::listed}) {
      for (const auto& tool : tools_.visible(scope, exposure)) {
        const auto& name = tool->schema().name;
        if (stays_direct(name) || (exposure == Exposure::listed &&
                                   (name.contains("__") || tool->value_schema().is_null())))
          continue;
        members += formatted("  {}\n", declaration_of(*tool, hides_tools_));
      }
    }
    return formatted(
        "\n\n{}{}\ndeclare const tools: {{\n{}}};", trimmed(embedded("prompts/code-mode.md")),
        std::string_view(hides_tools_ ? " A program is your only way to call a tool." : ""),
        members);
  }

  Tools& tools_;
  bool hides_tools_;
  PerAgent<Written> written_;
};

Task<Result<>> refuse_direct_call(const Tools& tools, const ToolCall& call) {
  if (call.caller || stays_direct(call.name) || !tools.find(call.agent.scope(), kRunCode))
    co_return {};
  co_return fail(
      "UNKNOWN_TOOL",
      "Only run_code can be called directly. In its code, write: await tools.{}({{...}})",
      call.name);
}

Result<> apply(Scope& scope, Config config, Tools& tools, Subprocess& subprocess, Fs& fs) {
  scope.own<Declarations>(scope, tools, config.hides_tools);
  if (config.hides_tools)
    scope.on(
        kToolPrepare,
        [&tools](const ToolDraft& draft) { return refuse_direct_call(tools, draft.call); },
        Phase::first);
  return tools.add(scope, RunCodeTool{{config, subprocess, fs}, tools, config.max_parallel_calls});
}

}  // namespace

Plugin code_mode_plugin() { return make_plugin("code-mode", &apply); }

}  // namespace rein
