#include "plugins/tools/bash/plugin.hpp"

#include "async/clock.hpp"
#include "base/text.hpp"
#include "plugins/tools/bash/job_tools.hpp"
#include "plugins/tools/bash/last_wait.hpp"
#include "seams/commands.hpp"
#include "seams/sandbox.hpp"

namespace rein {
namespace {

struct Config : LastWaits {
  Duration timeout = std::chrono::minutes(2);
  Duration max_timeout = std::chrono::hours(1);
  std::size_t max_bytes = 32'000;

  static void describe(Fields<Config>& fields) {
    fields.optional("timeout", &Config::timeout, "How long a call waits unless it asks.");
    fields.optional("maxTimeout", &Config::max_timeout, "The longest that it may ask for.");
    fields.optional<Duration>("overrunWait", &Config::for_overruns,
                              "How long a run that is done waits for a command past its timeout.");
    fields.optional<Duration>("jobWait", &Config::for_others,
                              "The same for a job that was started as one.");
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
          "between calls. Long output is cut in the middle and saved to a file. Variables named "
          "like secrets are unset. Jobs are ended soon after your final answer."};

  struct Args : Escalation {
    std::string command;
    std::string description;
    std::optional<std::int64_t> timeout_ms;
    std::optional<std::string> workdir;
    bool run_in_background = false;

    static void describe(Fields<Args>& fields) {
      fields.required("command", &Args::command, "The command line.").not_empty();
      fields.optional("description", &Args::description,
                      "A few words on its purpose, for the user.");
      fields
          .optional("timeoutMs", &Args::timeout_ms,
                    "Milliseconds to wait before it goes on as a background job.")
          .at_least(1);
      fields.optional("workdir", &Args::workdir,
                      "The folder to run in, if not the working folder.");
      fields.optional("run_in_background", &Args::run_in_background,
                      "Return a job id at once, as for a server.");
      describe_in(fields);
    }
  };

  using Value = CommandValue;

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    if (args.run_in_background && !jobs.has_room(call.agent)) {
      co_return fail("TOO_MANY_JOBS", "{} jobs are running already. End one with job_kill.",
                     Jobs::kMostRunning);
    }
    const auto job = jobs.start(call, std::move(args.command),
                                args.workdir ? call.absolute(*args.workdir) : call.cwd());
    if (args.run_in_background) {
      jobs.put_in_background(call.agent, job, false);
      co_return ToolOutput{
          .content = formatted("Started job {}. You will be told when it ends.", job->id()),
          .value = to_json(Value{.job_id = job->id()})};
    }
    const auto timeout =
        args.timeout_ms ? std::min(Duration(*args.timeout_ms), config.max_timeout) : config.timeout;
    co_await job->wait(Deadline(timeout, call.stop).stop());
    if (!job->has_ended() && !call.stop.requested() && jobs.has_room(call.agent)) {
      jobs.put_in_background(call.agent, job, true);
      const auto output = co_await job->take_output();
      const auto note =
          formatted("Still running after {}, now as job {}. Use job_output to wait, or job_kill.",
                    duration_text(timeout), job->id());
      co_return ToolOutput{.content = with_note(output, note),
                           .value = to_json(Value{.output = output, .job_id = job->id()})};
    }
    co_await job->kill();
    co_return co_await result_of(*job, call,
                                 "timed out, and was killed because too many jobs are running");
  }

  Config config;
  Jobs& jobs;
};

Task<Result<CommandOutput>> jobs_command(Jobs& jobs, CommandCall call) {
  CommandOutput output{.question = "End one?"};
  for (const auto& job : jobs.running(call.agent)) {
    if (job->id() != call.arguments) {
      output.choices.push_back({job->command(), job->id(), "/jobs " + job->id()});
      continue;
    }
    co_await job->kill();
    const auto note = formatted("The user has ended job {}.", job->id());
    co_return call.agent.send(plugin_message("jobs", note), Delivery::inject).transform([] {
      return CommandOutput{"It has ended."};
    });
  }
  if (output.choices.empty()) co_return CommandOutput{"No job is running."};
  output.choices.insert(output.choices.begin(), {"No"});
  co_return output;
}

Result<> apply(Scope& scope, Config config, Tools& tools, Shell& shell, Fs& fs,
               Commands& commands) {
  auto& jobs = scope.own<Jobs>(scope, shell, fs, config.max_bytes);
  wait_for_jobs_at_the_end(scope, jobs, config);
  return tools.add(scope, BashTool{config, jobs})
      .and_then([&] { return add_job_tools(scope, tools, jobs); })
      .and_then([&] {
        return commands.add(scope, "jobs",
                            {"[ID]", "List the running jobs, or end one",
                             std::bind_front(jobs_command, std::ref(jobs))});
      });
}

}  // namespace

Plugin bash_tool_plugin() { return make_plugin("tool-bash", &apply); }

}  // namespace rein
