#include "base/text.hpp"
#include "base/utf8.hpp"
#include "plugins/tools/code/plugin.hpp"
#include "plugins/tools/code/script.hpp"
#include "seams/children.hpp"
#include "seams/llm.hpp"
#include "seams/structured.hpp"
#include "session/code_events.hpp"
#include "session/run_events.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestTitle = 100;
constexpr std::size_t kLongestNote = 500;
constexpr std::size_t kMostNotes = 2000;
constexpr std::size_t kMostFailuresTold = 10;

struct Config : ScriptLimits {
  Config() : ScriptLimits{.timeout = std::chrono::hours(12), .max_bytes = 50'000} {}

  std::size_t max_running = 8;
  std::vector<std::string> providers;

  static void describe(Fields<Config>& fields) {
    fields
        .optional("maxRunning", &Config::max_running,
                  "How many subagents of one script run at once.")
        .range(1, 256);
    fields.optional("providers", &Config::providers,
                    "Those that a script may pick, besides the session's.");
    describe_in(fields);
  }
};

/// What a script passes to `agent`.
struct Job {
  std::string prompt;
  std::string label;
  std::string phase;
  Json schema;
  std::string provider;
  std::string model;

  static void describe(Fields<Job>& fields) {
    fields.required("prompt", &Job::prompt).not_empty();
    fields.optional("label", &Job::label);
    fields.optional("phase", &Job::phase);
    fields.optional("schema", &Job::schema);
    fields.optional("provider", &Job::provider);
    fields.optional("model", &Job::model);
  }
};

struct Stage {
  std::string title;
  std::string detail;
  std::string provider;
  std::string model;

  static void describe(Fields<Stage>& fields) {
    fields.required("title", &Stage::title);
    fields.optional("detail", &Stage::detail);
    fields.optional("provider", &Stage::provider);
    fields.optional("model", &Stage::model, "For its agents, unless they name one.");
  }
};

struct Meta {
  std::string name;
  std::string description;
  std::string when_to_use;
  std::vector<Stage> phases;

  static void describe(Fields<Meta>& fields) {
    fields.required("name", &Meta::name).not_empty();
    fields.optional("description", &Meta::description);
    fields.optional("whenToUse", &Meta::when_to_use);
    fields.optional("phases", &Meta::phases);
  }
};

struct Services {
  Config config;
  Children& children;
  Tools& tools;
  Llm& llm;
};

/// The subagents of one script.
class Crew final : public ScriptHost {
 public:
  Crew(const Services& services, Agent& parent, Meta meta)
      : services_(services), parent_(parent), meta_(std::move(meta)) {}

  Task<Result<Json>> answer(Json params, Stop stop) override {
    auto job = from_json<Job>(params);
    if (!job) co_return fail(kInvalidArguments, "In the call of agent, {}", job.error().message());
    if (const auto usable = job->schema.is_null() ? Result<>() : check_answer_schema(job->schema);
        !usable)
      co_return fail(kInvalidArguments, "The schema {}", usable.error().message);
    auto model = model_for(*job);
    if (!model) co_return fail(model.error());
    co_await freed_.until([this] { return running_ < services_.config.max_running; }, stop);
    if (stop.requested()) co_return fail(kAborted, "The workflow has ended.");
    ++running_;
    auto answer = co_await guarded([&] { return carry_out(*job, *model, stop); });
    --running_;
    freed_.notify();
    co_return answer;
  }

  void hear(std::string_view method, std::string_view text) override {
    if (method == "phase") phase_ = text;
    if (++notes_ <= kMostNotes)
      parent_.session().append(
          WorkflowProgress{abridged(meta_.name, kLongestTitle), abridged(phase_, kLongestTitle),
                           method == "phase" ? "" : abridged(text, kLongestNote)});
  }

  std::string remarks(bool /*has_failed*/) const override {
    auto text =
        formatted("\n[{} ran, and {} failed.]", counted(started_, "subagent"), failures_.size());
    for (const auto& failure : failures_ | std::views::take(kMostFailuresTold))
      text += '\n' + failure;
    return text;
  }

 private:
  /// Another provider would be sent the user's work, so the user has to have named it.
  Result<CallConfig> model_for(Job job) const {
    const auto phase =
        std::ranges::find(meta_.phases, job.phase.empty() ? phase_ : job.phase, &Stage::title);
    if (phase != meta_.phases.end() && job.provider.empty() && job.model.empty())
      std::tie(job.provider, job.model) = std::tie(phase->provider, phase->model);
    const auto& usual = parent_.options().model;
    if (job.provider.empty()) job.provider = usual.provider;
    if (job.provider == usual.provider && job.model.empty()) return usual;
    if (job.provider != usual.provider &&
        !std::ranges::contains(services_.config.providers, job.provider))
      return fail(kInvalidArguments,
                  "The user has not allowed the provider \"{}\" for workflows. Leave it out.",
                  job.provider);
    if (job.model.empty()) return fail(kInvalidArguments, "Name a model with the provider.");
    CallConfig config{job.provider, job.model};
    return services_.llm.prepare(parent_.scope(), config).transform([&](const PreparedCall&) {
      return config;
    });
  }

  Task<Result<Json>> carry_out(Job job, CallConfig model, Stop stop) {
    const auto label = abridged(
        job.label.empty() ? job.prompt.substr(0, job.prompt.find('\n')) : job.label, kLongestTitle);
    const auto child = co_await services_.children.create(parent_, {.title = "Workflow: " + label});
    if (!child) co_return fail(child.error());
    auto& agent = **child;
    agent.use_model(std::move(model));
    auto begun =
        job.schema.is_null() ? Result<>() : require_answer(agent, services_.tools, {job.schema});
    if (begun && !stop.requested())
      begun = agent.send(user_message(briefed(job.prompt)), Delivery::followup);
    SubagentChanged record{.state_key = agent.session().id(),
                           .description = label,
                           .status = "running",
                           .schema = job.schema};
    parent_.session().append(record);
    ++started_;
    const auto outcome = co_await services_.children.finish(*child, stop);
    record.status = name_of(outcome.end.kind);
    parent_.session().append(record);
    if (!begun) co_return fail(begun.error());
    if (const auto problem = outcome.problem(); !problem.empty()) {
      failures_.push_back(formatted("{}: {}", label, abridged(problem, kLongestNote)));
      co_return Json();
    }
    co_return job.schema.is_null() ? Json(outcome.text) : parse_json(outcome.text);
  }

  const Services& services_;
  Agent& parent_;
  Meta meta_;
  std::string phase_;
  std::size_t notes_ = 0;
  std::size_t running_ = 0;
  std::size_t started_ = 0;
  std::vector<std::string> failures_;
  Condition freed_;
};

struct WorkflowTool {
  static constexpr ToolInfo kInfo{
      .name = "workflow",
      .description =
          "Script many subagents. The script is the body of an async JavaScript function, and you "
          "get what it returns. "
          "await agent(prompt, {label, phase, schema, model}) gives the last words of a fresh "
          "subagent, or an object that "
          "fits schema, or null if it failed. parallel([() => ...]) runs functions at once. "
          "pipeline(items, ...stages) takes "
          "each item through (previous, item, index) => ... at its own pace. In both, a throw "
          "gives null. phase(title) and "
          "log(text) tell the user how far it is. It cannot reach files or tools itself.",
      .effect = Effect::none,
      .exposure = Exposure::listed};

  struct Args {
    std::string script;
    Meta meta;
    std::map<std::string, Json> args;

    static void describe(Fields<Args>& fields) {
      fields.required("script", &Args::script).not_empty();
      fields.required("meta", &Args::meta);
      fields.optional("args", &Args::args, "The script's global of that name.");
    }
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    Crew crew(services, call.agent, std::move(args.meta));
    co_return co_await runner.run(call, {{"code", args.script}, {"args", to_json(args.args)}},
                                  crew);
  }

  ScriptRunner runner;
  Services services;
};

Result<> apply(Scope& scope, const Config& config, Tools& tools, Subprocess& subprocess, Fs& fs,
               Children& children, Llm& llm) {
  return tools.add(scope, WorkflowTool{{config, subprocess, fs}, {config, children, tools, llm}});
}

}  // namespace

Plugin workflow_plugin() { return make_plugin("tool-workflow", &apply); }

}  // namespace rein
