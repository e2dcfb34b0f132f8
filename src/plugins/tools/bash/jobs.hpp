#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "seams/bounded_output.hpp"
#include "seams/per_agent.hpp"
#include "seams/shell.hpp"
#include "seams/tool.hpp"

namespace rein {

/// A command that runs by itself. A call waits for it, and it gets an id if the call ends first.
class Job {
 public:
  Job(Agent& agent, Actor actor, std::string command, Fs& fs, std::size_t max_bytes,
      const Stop& parent);

  const std::string& id() const { return id_; }
  const std::string& command() const { return command_; }
  bool has_ended() const { return exit_.has_value(); }
  /// Only once it has ended.
  const Result<Exit>& exit() const { return exit_.value(); }
  /// Whether it is in the background only because it took longer than its call would wait.
  bool has_overrun() const { return has_overrun_; }
  /// "running", "killed" or "exit code N".
  std::string status() const;

  /// Until it has ended, or `stop`.
  Task<> wait(Stop stop);
  /// Ends it and all that it started, and waits for that.
  Task<> kill();
  /// What it has written since the last call.
  Task<std::string> take_output();

 private:
  friend class Jobs;
  Task<> add_output(std::string_view bytes);

  /// Null once the agent has gone.
  Agent* agent_;
  Actor actor_;
  std::string id_;
  std::string command_;
  Fs& fs_;
  std::size_t max_bytes_;
  std::unique_ptr<BoundedOutput> output_;
  bool has_overrun_ = false;
  bool is_adding_ = false;
  bool wants_output_ = false;
  /// While somebody waits for its end, the agent need not be told of it.
  int waiters_ = 0;
  std::optional<Result<Exit>> exit_;
  StopSource stop_;
  Condition changed_;
};

/// What a program gets of a command.
struct CommandValue {
  /// It is cut only past this.
  static constexpr std::size_t kMostBytes = 8U << 20U;
  std::string output;
  std::optional<int> exit_code;
  std::string job_id;

  static void describe(Fields<CommandValue>& fields) {
    fields.required("output", &CommandValue::output, "stdout and stderr.");
    fields.optional("exitCode", &CommandValue::exit_code, "Unless it goes on as a job.");
    fields.optional("jobId", &CommandValue::job_id);
  }
};

/// Each agent's jobs. They end with their agent.
class Jobs {
 public:
  static constexpr std::size_t kMostRunning = 16;

  Jobs(Scope& scope, Shell& shell, Fs& fs, std::size_t max_bytes);

  std::shared_ptr<Job> start(ToolCall& call, std::string command, std::string cwd);
  bool has_room(const Agent& agent);
  /// Those with an id.
  std::vector<std::shared_ptr<Job>> running(const Agent& agent);
  /// Gives it an id. When it ends, the agent is told, and woken.
  void put_in_background(Agent& agent, const std::shared_ptr<Job>& job, bool has_overrun);

  const std::vector<std::shared_ptr<Job>>& of(const Agent& agent) { return states_.of(agent).jobs; }
  Result<std::shared_ptr<Job>> find(const Agent& agent, const std::string& id);

 private:
  struct State {
    std::vector<std::shared_ptr<Job>> jobs;
    /// In earlier runs of the session too, so that no id stands for two jobs.
    std::size_t started = 0;
    /// Since the user last spoke, so that jobs alone cannot keep an agent going for ever.
    int wakes = 0;
  };

  Task<> run(std::shared_ptr<Job> job, std::string cwd);
  void recall(Agent& agent);
  void record(Agent& agent);
  Task<Result<StepEntry>> note_user(Agent& agent, Next<StepEntry> next);

  Scope& scope_;
  Shell& shell_;
  Fs& fs_;
  std::size_t max_bytes_;
  PerAgent<State> states_;
};

}  // namespace rein
