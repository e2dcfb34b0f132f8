#include "plugins/tools/bash/job_tools.hpp"

#include "async/clock.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

Task<Result<ToolOutput>> report_on(Job& job) {
  const auto status = job.status();  // First, so that a job that has ended has no output left over.
  co_return ToolOutput::text(
      with_note(co_await job.take_output(), formatted("{}: {}", job.id(), status)));
}

struct JobOutputTool {
  static constexpr ToolInfo kInfo{
      .name = "job_output",
      .description = "Get what a background job has written since you last looked, and its status.",
      .effect = Effect::waits};

  struct Args {
    std::string job_id;
    bool wait = false;
    std::int64_t timeout_ms = 30'000;

    static void describe(Fields<Args>& fields) {
      fields.required("job_id", &Args::job_id);
      fields.optional("wait", &Args::wait, "First wait for it to end.");
      fields.optional("timeout_ms", &Args::timeout_ms, "The longest wait; 30000 by default.")
          .range(1, 3'600'000);
    }
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    const auto job = jobs.find(call.agent, args.job_id);
    if (!job) co_return fail(job.error());
    constexpr std::int64_t kShortestRealWait = 1000;
    if (args.wait) co_await (*job)->wait(Deadline(Duration(args.timeout_ms), call.stop).stop());
    auto output = co_await report_on(**job);
    if (output && args.wait && args.timeout_ms >= kShortestRealWait && !(*job)->has_ended())
      output->meta = JsonObject{{"waited", true}};
    co_return output;
  }

  Jobs& jobs;
};

struct JobListTool {
  static constexpr ToolInfo kInfo{.name = "job_list",
                                  .description = "List your background jobs.",
                                  .effect = Effect::none,
                                  .exposure = Exposure::listed};
  using Args = Empty;

  Task<Result<ToolOutput>> run(Args /*args*/, ToolCall& call) const {
    std::vector<std::string> lines;
    for (const auto& job : jobs.of(call.agent))
      lines.push_back(
          formatted("{} [{}] {}", job->id(), job->status(), abridged(job->command(), 120)));
    co_return ToolOutput::text(lines.empty() ? "There are no jobs." : joined(lines, "\n"));
  }

  Jobs& jobs;
};

struct JobKillTool {
  static constexpr ToolInfo kInfo{.name = "job_kill",
                                  .description = "End a background job and all that it started.",
                                  .effect = Effect::waits,
                                  .exposure = Exposure::listed};

  struct Args {
    std::string job_id;
    std::string reason;

    static void describe(Fields<Args>& fields) {
      fields.required("job_id", &Args::job_id);
      fields.optional("reason", &Args::reason);
    }
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    const auto job = jobs.find(call.agent, args.job_id);
    if (!job) co_return fail(job.error());
    co_await (*job)->kill();
    co_return co_await report_on(**job);
  }

  Jobs& jobs;
};

}  // namespace

std::string with_note(std::string output, std::string_view note) {
  if (output.empty()) output = "(no output)";
  return note.empty() ? output
                      : formatted("{}{}[{}]", output, output.ends_with('\n') ? "" : "\n", note);
}

Task<Result<ToolOutput>> result_of(Job& job, const ToolCall& call, std::string timeout_note) {
  const auto& exit = job.exit();
  if (!exit) co_return fail(exit.error());
  ToolOutput result{.meta = JsonObject{{"exitCode", exit->code}}};
  auto note = exit->code == 0 ? "" : formatted("exit code: {}", exit->code);
  if (exit->stopped) {
    result.error_code = kAborted;
    note = call.stop.requested()
               ? "cancelled: the command was killed, and may have done part of its work"
               : std::move(timeout_note);
  }
  const auto output = co_await job.take_output();
  result.content = with_note(output, note);
  if (call.caller && call.name == "bash") result.value = to_json(CommandValue{output, exit->code});
  co_return result;
}

Result<> add_job_tools(Scope& scope, Tools& tools, Jobs& jobs) {
  return tools.add(scope, JobOutputTool{jobs}, JobListTool{jobs}, JobKillTool{jobs});
}

}  // namespace rein
