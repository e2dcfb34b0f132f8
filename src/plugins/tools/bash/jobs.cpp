#include "plugins/tools/bash/jobs.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "kernel/dispatch.hpp"
#include "seams/view.hpp"

namespace rein {
namespace {

constexpr int kMostWakes = 3;

}  // namespace

Job::Job(Agent& agent, Actor actor, std::string command, Fs& fs, std::size_t max_bytes,
         const Stop& parent)
    : agent_(&agent),
      actor_(std::move(actor)),
      command_(std::move(command)),
      fs_(fs),
      max_bytes_(max_bytes),
      output_(std::make_unique<BoundedOutput>(fs, actor_, "bash", max_bytes)),
      stop_(parent) {}

std::string Job::status() const {
  if (!has_ended()) return "running";
  if (!exit()) return "failed: " + exit().error().message;
  return exit()->stopped ? "killed" : formatted("exit code {}", exit()->code);
}

Task<> Job::wait(Stop stop) {
  ++waiters_;
  co_await changed_.until([this] { return has_ended(); }, std::move(stop));
  --waiters_;
}

Task<> Job::kill() {
  stop_.request({.kind = StopCause::kUser});
  return wait({});
}

Task<> Job::add_output(std::string_view bytes) {
  if (agent_ && waiters_ > 0) emit(agent_->scope(), kToolOutput, bytes);
  is_adding_ = true;
  co_await output_->add(bytes);
  is_adding_ = false;
  if (wants_output_) changed_.notify();
  // A flood would otherwise be adding again before the taker's turn.
  if (wants_output_) co_await yield();
}

Task<std::string> Job::take_output() {
  wants_output_ = true;
  co_await changed_.until([this] { return !is_adding_; });
  wants_output_ = false;
  const auto taken =
      std::exchange(output_, std::make_unique<BoundedOutput>(fs_, actor_, "bash", max_bytes_));
  co_return co_await taken->finish();
}

Jobs::Jobs(Scope& scope, Shell& shell, Fs& fs, std::size_t max_bytes)
    : scope_(scope), shell_(shell), fs_(fs), max_bytes_(max_bytes), states_(scope) {
  scope.on(kAgentCreated, std::bind_front(&Jobs::recall, this));
  scope.on(kAgentDisposed, [this](Agent& agent) {
    for (const auto& job : of(agent)) {
      job->agent_ = nullptr;
      job->stop_.request({.kind = StopCause::kDisposed});
    }
  });
  scope.on(kRecalledRules, [this](FixedRules& rules) {
    std::vector<std::string> lines;
    for (const auto& job : running(rules.agent))
      lines.push_back(formatted("{}: {}", job->id(), abridged(job->command(), 200)));
    if (!lines.empty())
      rules.add("jobs", "jobs", "Your jobs that are running:", joined(lines, "\n"));
  });
  scope.on(kPreStep, [this](const StepContext& step, Next<StepEntry> next) {
    return note_user(step.agent, std::move(next));
  });
}

void Jobs::recall(Agent& agent) {
  for (const auto& earlier : agent.session().state().facts<JobsChanged>()) {
    states_.of(agent).started = earlier.started;
    if (earlier.running.empty()) continue;
    const auto notice = formatted(
        "This session was stopped and has been resumed. These jobs were running then, and can no "
        "longer be reached: {}. They have ended, unless the user had services kept, so check "
        "before "
        "you start one again.",
        joined(earlier.running, ", "));
    std::ignore = agent.send(plugin_message(kResumeNotices, notice), Delivery::inject);
    record(agent);
  }
}

void Jobs::record(Agent& agent) {
  JobsChanged changed{.started = states_.of(agent).started};
  for (const auto& job : running(agent)) changed.running.push_back(job->id());
  agent.session().append(std::move(changed));
}

Task<Result<StepEntry>> Jobs::note_user(Agent& agent, Next<StepEntry> next) {
  auto entry = co_await std::move(next)();
  if (entry && std::ranges::any_of(entry->messages,
                                   [](auto& message) { return message->source.kind == "user"; }))
    states_.of(agent).wakes = 0;
  co_return entry;
}

std::shared_ptr<Job> Jobs::start(ToolCall& call, std::string command, std::string cwd) {
  auto job = std::make_shared<Job>(call.agent, call.actor, std::move(command), fs_, max_bytes_,
                                   scope_.stop());
  if (call.caller)
    job->output_ =
        std::make_unique<BoundedOutput>(fs_, call.actor, "bash", CommandValue::kMostBytes);
  scope_.spawn(run(job, std::move(cwd)));
  return job;
}

Task<> Jobs::run(std::shared_ptr<Job> job, std::string cwd) {
  job->exit_ = co_await guarded([&] {
    return shell_.run(
        job->actor_, job->command_, cwd,
        [&](Stream, std::string_view bytes) { return job->add_output(bytes); }, job->stop_.stop());
  });
  job->changed_.notify();
  if (!job->id_.empty() && job->agent_ && !scope_.stop().requested()) record(*job->agent_);
  if (job->id_.empty() || !job->agent_ || job->waiters_ > 0 || job->stop_.stop().requested())
    co_return;
  auto& agent = *job->agent_;
  const bool may_wake =
      !agent.is_cancelled() && !agent.options().waits_for_work &&
      (agent.status() == Status::running || states_.of(agent).wakes++ < kMostWakes);
  const auto notice = formatted("Job {} ({}) has ended: {}. job_output has what it wrote.",
                                job->id_, abridged(job->command_, 80), job->status());
  std::ignore =
      agent.send(plugin_message("jobs", notice), may_wake ? Delivery::steer : Delivery::inject);
}

std::vector<std::shared_ptr<Job>> Jobs::running(const Agent& agent) {
  auto jobs = of(agent);
  std::erase_if(jobs, std::mem_fn(&Job::has_ended));
  return jobs;
}

bool Jobs::has_room(const Agent& agent) { return running(agent).size() < kMostRunning; }

void Jobs::put_in_background(Agent& agent, const std::shared_ptr<Job>& job, bool has_overrun) {
  job->has_overrun_ = has_overrun;
  auto& state = states_.of(agent);
  state.jobs.push_back(job);
  job->id_ = formatted("bash-{}", ++state.started);
  record(agent);
}

Result<std::shared_ptr<Job>> Jobs::find(const Agent& agent, const std::string& id) {
  const auto found = std::ranges::find(of(agent), id, &Job::id);
  if (found != of(agent).end()) return *found;
  return fail(kInvalidArguments, "There is no job \"{}\". job_list shows them.", abridged(id, 40));
}

}  // namespace rein
