#include "plugins/tools/subagents/delegations.hpp"

#include "async/clock.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "seams/structured.hpp"
#include "seams/view.hpp"

namespace rein {
namespace {

constexpr const char* kPlugin = "subagents";
constexpr const char* kRunning = "running";
constexpr std::size_t kLongestNotice = 32'000;

/// Where a subagent that was cut short has left its files, as a sentence. Empty if it had no
/// worktree.
std::string stranded_work(const Agent& parent, const SubagentChanged& record) {
  const auto tree = Worktree::of(parent.options().cwd, record.branch);
  if (std::error_code error; !tree || !exists(tree->folder, error)) return {};
  return formatted(
      " What it has not committed is in {}, and goes on the branch {} when it next ends.",
      tree->folder.string(), tree->branch);
}

}  // namespace

Delegations::Delegations(Scope& scope, Duration longest_wait, Children& children, Tools& tools,
                         Shell& shell)
    : scope_(scope),
      longest_wait_(longest_wait),
      children_(children),
      tools_(tools),
      shell_(shell) {
  scope.on(kTurnStopping, std::bind_front(&Delegations::wait_for_all, this));
  project<InboxSpliced>(scope, [this](Session&, const InboxSpliced&) { settled_.notify(); });
  scope.on(kAgentCreated, [this](Agent& agent) {
    for (auto each : of(agent)) {
      if (each.status != kRunning) continue;
      each.status = name_of(EndKind::interrupted);
      const auto work = stranded_work(agent, each);
      const auto news = formatted("The subagent {} ({}) was cut short.{}", each.state_key,
                                  each.description, work);
      if (!work.empty()) scope_.report({.message = news});
      std::ignore = agent.send(plugin_message(kResumeNotices, news + " send_message can wake it."),
                               Delivery::inject);
      agent.session().append(std::move(each));
    }
  });
  // First, so that a worktree is committed while its agent still has a sandbox.
  scope.on(kAgentClosing, std::bind_front(&Delegations::stop_all, this), Phase::first);
  scope.on(kRecalledRules, [this](FixedRules& rules) {
    std::vector<std::string> lines;
    for (const auto& each : running_for(rules.agent))
      lines.push_back(formatted("{}: {}", each->record.state_key, each->record.description));
    if (!lines.empty())
      rules.add("subagents", "subagents", "Your subagents that are running:", joined(lines, "\n"));
  });
}

std::vector<std::shared_ptr<Delegations::Running>> Delegations::running_for(
    const Agent& parent) const {
  std::vector<std::shared_ptr<Running>> found;
  for (const auto& each : std::views::values(running_)) {
    if (each->agent->options().parent.get() == &parent) found.push_back(each);
  }
  return found;
}

Result<SubagentChanged> Delegations::find(Agent& parent, const std::string& id) {
  const auto all = of(parent);
  const auto found = std::ranges::find(all, id, &SubagentChanged::state_key);
  if (found != all.end()) return *found;
  return fail(kInvalidArguments, "You have no subagent \"{}\". list_agents shows them.",
              abridged(id, 40));
}

Task<Result<ToolOutput>> Delegations::start(ToolCall& call, Assignment assignment) {
  const auto running = std::make_shared<Running>();
  auto& record = running->record;
  record.description = abridged(assignment.description, 100);
  if (!assignment.schema.empty()) record.schema = to_json(assignment.schema);
  if (const auto usable = record.schema.is_null() ? Result<>() : check_answer_schema(record.schema);
      !usable)
    co_return fail(kInvalidArguments, "The schema {}", usable.error().message);
  ChildOptions options{.title = "Subagent: " + record.description, .is_fork = assignment.is_fork};
  if (assignment.has_worktree) {
    auto worktree = co_await Worktree::open(shell_, call.actor, call.cwd(), "", call.stop);
    if (!worktree) co_return fail(worktree.error());
    options.cwd = worktree->folder;
    record.branch = worktree->branch;
    running->worktree = std::move(*worktree);
  }
  auto child = co_await children_.create(call.agent, std::move(options));
  if (child) running->agent = *child;
  const auto begun =
      child ? co_await begin(call.agent, running, briefed(assignment.prompt), call.stop)
            : fail(child.error());
  if (!begun && running->worktree) co_await running->worktree->remove();
  if (!begun) co_return fail(begun.error());
  if (!assignment.run_in_background) co_return co_await settle(call.agent, running, call.stop);
  scope_.spawn(settle_in_background(call.agent.shared_from_this(), running));
  co_return ToolOutput::text(
      formatted("Started the subagent {}. You will be told when it ends.", record.state_key));
}

Task<Result<>> Delegations::begin(Agent& parent, const std::shared_ptr<Running>& running,
                                  std::string prompt, Stop stop) {
  auto& child = *running->agent;
  auto& record = running->record;
  record.state_key = child.session().id();
  record.status = kRunning;
  auto begun =
      record.schema.is_null() ? Result<>() : require_answer(child, tools_, {record.schema});
  if (begun && running->worktree)
    begun = co_await running->worktree->check_out(shell_, {record.state_key}, stop);
  if (begun && stop.requested()) begun = fail(kAborted, "The turn was cancelled.");
  if (begun) begun = child.send(user_message(std::move(prompt)), Delivery::followup);
  if (!begun) {
    std::ignore = co_await child.dispose();
    co_return begun;
  }
  running_[record.state_key] = running;
  parent.session().append(record);
  co_return {};
}

Task<Result<ToolOutput>> Delegations::settle(Agent& parent, std::shared_ptr<Running> running,
                                             Stop stop) {
  auto& record = running->record;
  const StopCallback cancel(stop.token(),
                            [&] { running->agent->cancel(stop.cause(), Queued::keep); });
  auto& note = running->note;
  if (const auto& worktree = running->worktree) {
    std::ignore = co_await running->agent->idle();
    const auto saved = co_await worktree->save(shell_, {record.state_key}, record.description);
    note = saved.note;
    if (saved.has_more) {
      root_of(parent).session().append(UserNotice{formatted(
          "The worktree of the subagent \"{}\" is kept, since it has files that no commit has: {}",
          record.description, worktree->folder.string())});
      running->worktree.reset();
    }
  }
  const auto outcome = co_await children_.finish(running->agent, {});
  if (running->worktree) co_await running->worktree->remove();
  record.status = name_of(outcome.end.kind);
  parent.session().append(record);
  running_.erase(record.state_key);
  settled_.notify();
  const auto problem = outcome.problem();
  if (problem.empty())
    co_return ToolOutput::text(
        formatted("{}\n[The subagent {} is done.{}]", outcome.text, record.state_key, note));
  co_return fail("SUBAGENT_FAILED", "The subagent {} did not finish. {}{}\nIts last words: {}",
                 record.state_key, problem, note, outcome.text);
}

Task<> Delegations::settle_in_background(std::shared_ptr<Agent> parent,
                                         std::shared_ptr<Running> running) {
  const auto output = co_await settle(*parent, running, scope_.stop());
  if (running->is_interrupted) co_return;
  const auto text = abridged(output ? output->content : output.error().message, kLongestNotice);
  // One that was stopped with its parent must not wake it again.
  const bool was_stopped =
      running->record.status == name_of(EndKind::aborted) && parent->status() == Status::idle;
  const bool may_wake =
      !was_stopped && !parent->is_cancelled() && !parent->options().waits_for_work;
  const auto notice = plugin_message(
      kPlugin, in_tags("subagent", formatted("{}:\n{}", running->record.description, text)));
  // A parent that is closing takes no input, and should know of it when it is resumed.
  if (!parent->send(notice, may_wake ? Delivery::steer : Delivery::inject) &&
      !parent->session().progress().in_turn())
    parent->session().append(UserMessage{notice}, Placement{});
}

Task<Result<ToolOutput>> Delegations::send(ToolCall& call, std::string id, std::string text) {
  const auto record = find(call.agent, id);
  if (!record) co_return fail(record.error());
  if (const auto found = running_.find(id);
      found != running_.end() && found->second->agent->status() == Status::running) {
    co_return found->second->agent->send(user_message(std::move(text)), Delivery::steer)
        .transform([] { return ToolOutput::text("It gets the message at its next step."); });
  }
  co_await settled_.until([&] { return !running_.contains(id); });
  const auto running = std::make_shared<Running>(nullptr, *record);
  std::string folder;
  if (!record->branch.empty()) {
    auto worktree =
        co_await Worktree::open(shell_, call.actor, call.cwd(), record->branch, call.stop);
    if (!worktree) co_return fail(worktree.error());
    folder = worktree->folder;
    running->worktree = std::move(*worktree);
  }
  const auto child = co_await children_.reopen(call.agent, id, folder);
  if (!child) co_return fail(child.error());
  running->agent = *child;
  if (const auto begun = co_await begin(call.agent, running, std::move(text), call.stop); !begun)
    co_return fail(begun.error());
  scope_.spawn(settle_in_background(call.agent.shared_from_this(), running));
  co_return ToolOutput::text("It is at work again. You will be told when it ends.");
}

Task<Result<ToolOutput>> Delegations::interrupt(Agent& parent, std::string id) {
  if (const auto known = find(parent, id); !known) co_return fail(known.error());
  const auto found = running_.find(id);
  if (found == running_.end()) co_return ToolOutput::text("It was not running.");
  const auto running = found->second;
  running->is_interrupted = true;
  running->agent->cancel({StopCause::kUser, "Its parent interrupted it."}, Queued::keep);
  co_await settled_.until([&] { return !running_.contains(id); });
  co_return ToolOutput::text(
      formatted("It has stopped.{} send_message can wake it.", running->note));
}

Task<Result<>> Delegations::wait_for_all(const TurnStopping& turn) {
  auto& parent = turn.agent;
  if (!parent.options().waits_for_work || !turn.is_final() || running_for(parent).empty())
    co_return {};
  const Deadline deadline(longest_wait_, turn.stop);
  co_await settled_.until([&] { return !turn.is_final() || running_for(parent).empty(); },
                          deadline.stop());
  if (!turn.is_final()) co_return {};
  const auto reason = formatted("It was stopped, since the run had waited {} for it.",
                                duration_text(longest_wait_));
  for (const auto& each : running_for(parent)) {
    parent.session().append(UserNotice{
        formatted("The subagent \"{}\" was still running. {}", each->record.description, reason)});
    each->agent->cancel({StopCause::kTimeout, reason}, Queued::keep);
  }
  co_await settled_.until([&] { return running_for(parent).empty(); });
  co_return {};
}

Task<Result<>> Delegations::stop_all(Agent& parent) {
  for (const auto& each : running_for(parent))
    each->agent->cancel({StopCause::kDisposed}, Queued::keep);
  co_await settled_.until([&] { return running_for(parent).empty(); });
  co_return {};
}

}  // namespace rein
