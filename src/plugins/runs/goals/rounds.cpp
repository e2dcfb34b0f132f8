#include "plugins/runs/goals/rounds.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "seams/sandbox.hpp"
#include "seams/structured.hpp"

namespace rein {
namespace {

using enum PursuitPhase;

constexpr const char* kPlugin = "goals";
constexpr std::int64_t kUsualRounds = 256;
constexpr int kMostIdleRounds = 5;
constexpr std::size_t kLongestObjective = 64U << 10U;
/// Another round would end in the same way.
constexpr std::array kLastingFailures{"AUTH",        "QUOTA",    "BAD_CONFIG", "STORAGE",
                                      "LOG_DELETED", "NO_USAGE", "TLS"};
/// To call these is no work.
constexpr std::array kReportingTools{"structured_output", "update_goal", "get_goal"};
constexpr const char* kNeedsSignOff = "The work needs your sign-off. Run /verify at a terminal.";

Result<> check_objective(const std::string& objective) {
  if (trimmed(objective).empty())
    return fail(kBadConfig, "There is no objective. Say what is to be done.");
  if (objective.size() <= kLongestObjective) return {};
  return fail(kBadConfig, "An objective may have {} KiB. Put it into a file, and name that.",
              kLongestObjective >> 10U);
}

void stop(Agent& agent, Pursuit pursuit, PursuitPhase phase, std::string reason) {
  pursuit.phase = phase;
  pursuit.reason = std::move(reason);
  agent.session().append(std::move(pursuit));
}

std::string request_of(Agent& agent) {
  std::vector<std::string> texts;
  for (const auto& each : agent.session().state().request().messages())
    texts.push_back(each.message->text());
  return joined(texts, "\n\n");
}

/// Another try at a Ralph round starts clean too, and would not know what the user has said.
void keep_for_a_retry(Agent& agent, const Message& message) {
  auto pursuit = Rounds::of(agent);
  if (pursuit.phase != active || pursuit.kind != PursuitKind::ralph) return;
  const auto said = in_tags("user", message.text());
  if (pursuit.feedback.contains(said)) return;
  pursuit.feedback += said;
  agent.session().append(std::move(pursuit));
}

std::string last_report_of(const Pursuit& pursuit) {
  return pursuit.report.is_null() ? "" : "The last round's report: " + json_text(pursuit.report);
}

std::string opening_of(const Pursuit& pursuit, bool is_repeat) {
  auto text =
      formatted("Round {} of {}. Work towards the objective.", pursuit.round, pursuit.max_rounds);
  if (is_repeat)
    text += " An earlier try at this round was cut short, so look at the present state first.";
  if (pursuit.kind == PursuitKind::ralph) text += '\n' + last_report_of(pursuit);
  return in_tags("round", trimmed(text)) + pursuit.feedback;
}

}  // namespace

void RoundSettings::describe(Fields<RoundSettings>& fields) {
  fields.optional("maxRounds", &RoundSettings::max_rounds, "256 if unset.").at_least(1);
  fields.optional("onFailure", &RoundSettings::on_failure,
                  "After a round that fails. retry if unset.");
  fields.optional("retries", &RoundSettings::retries, "Of rounds that fail in a row.").at_least(0);
  fields.optional("files", &RoundSettings::keeps_files,
                  "For Ralph: keep SPEC.md, PROGRESS.md and the others.");
  fields.optional("commit", &RoundSettings::commits, "For Ralph: commit at each milestone.");
}

Rounds::Rounds(Scope& scope, RoundSettings settings, Checks& checks, Tools& tools, Records records)
    : settings_(settings), checks_(checks), tools_(tools), records_(records), states_(scope) {
  scope.on(kAgentCreated, [](Agent& agent) {
    if (const auto pursuit = of(agent); pursuit.phase == active)
      stop(agent, pursuit, paused, "Its run was cut short.");
  });
  scope.on(kAgentStatus, std::bind_front(&Rounds::when_idle, this));
  scope.on(kPreStep, std::bind_front(&Rounds::before_step, this), Phase::last);
  scope.on(kTurnStopping, std::bind_front(&Rounds::end_round, this), Phase::last);
  scope.on(kToolResult, std::bind_front(&Rounds::note_call, this));
  project<ChecksJudged>(scope, [](Session& session, const ChecksJudged& verdict) {
    auto pursuit = session.own_fact<Pursuit>();
    if (pursuit.reason != kNeedsSignOff || !verdict.is_verified) return;
    pursuit.phase = complete;
    pursuit.reason.clear();
    pursuit.feedback.clear();
    session.append(std::move(pursuit));
  });
  scope.on(kStandingRules, add_objective);
  scope.on(kRecalledRules, [](FixedRules& rules) {
    const auto pursuit = of(rules.agent);
    if (pursuit.phase == active) rules.all.emplace_back("round", opening_of(pursuit, false));
  });
  scope.on(kProtectedPaths, [](ProtectedPaths& paths) {
    const auto pursuit = of(root_of(paths.agent));
    if (pursuit.keeps_files && pursuit.is_unfinished()) paths.all.emplace_back(kSpecFile);
  });
}

void Rounds::note_call(const ToolOutcome& outcome) {
  const auto& call = outcome.call;
  const auto& output = outcome.output;
  auto& state = states_.of(call.agent);
  if (call.name == "structured_output" && output.error_code.empty() &&
      of(call.agent).kind == PursuitKind::ralph)
    state.report = from_json<Report>(call.arguments).value_or(Report{});
  if (std::ranges::contains(kReportingTools, call.name)) return;
  auto arguments = call.arguments;
  if (auto* fields = arguments.if_object()) fields->erase("description");
  const auto hash = std::hash<std::string>()(call.name + json_text(arguments) + output.content);
  if (state.calls.insert(hash).second || member(output.meta, "waited") == true)
    state.idle_rounds = 0;
}

void Rounds::add_objective(FixedRules& rules) {
  const auto pursuit = of(rules.agent);
  if (pursuit.phase != active) return;
  auto guide = std::string(trimmed(
      embedded(pursuit.kind == PursuitKind::goal ? "prompts/goal.md" : "prompts/ralph.md")));
  if (pursuit.keeps_files) guide += formatted("\n{}", trimmed(embedded("prompts/ralph-files.md")));
  rules.add("objective", "objective", guide + "\nThe objective:", pursuit.objective);
}

std::string Rounds::status_of(Agent& agent) {
  const auto pursuit = of(agent);
  if (pursuit.phase == none) return "There is no goal.";
  return formatted("The {} is {}, at round {} of {}. {}\nObjective: {}",
                   std::string_view(pursuit.kind == PursuitKind::goal ? "goal" : "Ralph run"),
                   name_of(pursuit.phase), pursuit.round, pursuit.max_rounds, pursuit.reason,
                   pursuit.objective);
}

Task<Result<>> Rounds::start(Agent& agent, PursuitKind kind, std::string objective,
                             std::optional<std::int64_t> max_rounds, Stop stop) {
  if (const auto valid = check_objective(objective); !valid) co_return valid;
  if (of(agent).is_unfinished())
    co_return fail(kBadConfig,
                   "The session has an objective that is not complete. Resume it, or drop it with "
                   "/goal clear.");
  const auto most = settings_.max_rounds.value_or(kUsualRounds);
  co_return co_await set_out(agent,
                             {.kind = kind,
                              .objective = std::move(objective),
                              .asked = agent.status() == Status::idle ? "" : request_of(agent),
                              .max_rounds = std::min(max_rounds.value_or(most), most),
                              .start = agent.session().opening()},
                             std::move(stop));
}

Task<Result<>> Rounds::resume(Agent& agent, Stop stop) {
  auto pursuit = of(agent);
  if (!pursuit.is_unfinished() || pursuit.phase == active)
    co_return fail(kBadConfig, "There is nothing to resume. {}", status_of(agent));
  pursuit.max_rounds = settings_.max_rounds.value_or(pursuit.max_rounds);
  co_return co_await set_out(agent, std::move(pursuit), std::move(stop));
}

/// Takes in this run's settings. If they cannot hold, the pursuit is left as it was.
Task<Result<>> Rounds::set_out(Agent& agent, Pursuit pursuit, Stop stop) {
  if (pursuit.kind == PursuitKind::goal && (settings_.keeps_files || settings_.commits) &&
      agent.status() == Status::idle)
    co_return fail(kBadConfig, "--files and --commit are for rein ralph.");
  const bool is_own_ralph = pursuit.kind == PursuitKind::ralph && !agent.options().parent;
  Result<> ready;
  if (is_own_ralph && settings_.commits && !std::exchange(pursuit.commits, true))
    ready = co_await records_.check_repository(agent, std::move(stop));
  if (ready) ready = co_await checks_.fix(agent);
  if (ready && is_own_ralph && settings_.keeps_files && !std::exchange(pursuit.keeps_files, true))
    ready = co_await records_.write_spec(agent, pursuit.objective);
  if (!ready) co_return ready;
  pursuit.on_failure = settings_.on_failure.value_or(pursuit.on_failure);
  auto& session = agent.session();
  if (session.state().title().empty()) session.append(SessionTitled{pursuit.objective});
  if (pursuit.is_unfinished()) session.continue_run_from(pursuit.start);
  co_return activate(agent, std::move(pursuit));
}

Result<> Rounds::pause(Agent& agent, std::string reason) {
  const auto pursuit = of(agent);
  if (pursuit.phase != active)
    return fail(kBadConfig, "There is nothing to pause. {}", status_of(agent));
  stop(agent, pursuit, paused, std::move(reason));
  return {};
}

Result<> Rounds::edit(Agent& agent, std::string objective, bool is_by_model) {
  auto pursuit = of(agent);
  if (!pursuit.is_unfinished())
    return fail(kBadConfig, "There is nothing to edit. {}", status_of(agent));
  return check_objective(objective).transform([&] {
    const auto& earlier = pursuit.asked.empty() ? pursuit.objective : pursuit.asked;
    pursuit.asked = is_by_model ? formatted("{}\n\n{}", earlier, request_of(agent)) : "";
    pursuit.objective = std::move(objective);
    agent.session().append(std::move(pursuit));
  });
}

Result<> Rounds::claim(Agent& agent, Report report) {
  const auto pursuit = of(agent);
  if (pursuit.phase != active || pursuit.kind != PursuitKind::goal)
    return fail(kBadConfig, "No goal is active. {}", status_of(agent));
  states_.of(agent).report = std::move(report);
  return {};
}

Result<> Rounds::add_tools(Agent& agent, PursuitKind kind) {
  if (kind == PursuitKind::goal) {
    // Later, a change of the tools would cost the cache, and the listed one does as well.
    const auto& header = agent.session().surface().header();
    if (header && !std::ranges::contains(header->tools, "update_goal", &ToolSchema::name))
      return {};
    std::ignore = tools_.restrict_to(*agent.scope().attach(kPlugin), {.send = {"update_goal"}});
    return {};
  }
  // On the agent, since the tool stays there if this plugin is started again.
  if (!agent.scope().provide("ralph-report", std::make_shared<Empty>())) return {};
  const auto is_wanted = [&agent] {
    const auto pursuit = of(agent);
    return pursuit.phase == active && pursuit.kind == PursuitKind::ralph && !pursuit.is_round_over;
  };
  return require_answer(agent, tools_, {Codec<Report>::schema(), &Report::check, is_wanted});
}

Result<> Rounds::activate(Agent& agent, Pursuit pursuit) {
  if (const auto added = add_tools(agent, pursuit.kind); !added) return added;
  auto& state = states_.of(agent);
  state = {.has_user = state.has_user};
  pursuit.phase = active;
  pursuit.reason.clear();
  if (agent.status() == Status::idle) {
    begin_round(agent, std::move(pursuit));
    return {};
  }
  if (std::exchange(pursuit.is_round_over, false)) ++pursuit.round;
  agent.session().append(std::move(pursuit));
  return {};
}

void Rounds::begin_round(Agent& agent, Pursuit pursuit) {
  if (pursuit.is_round_over && pursuit.round >= pursuit.max_rounds) {
    const auto reason = formatted("Stopped at the limit of {}. To allow more, raise --max-rounds.",
                                  counted(static_cast<std::size_t>(pursuit.round), "round"));
    stop(agent, std::move(pursuit), exhausted, reason);
    return;
  }
  // A crash may have left one that never reached the model.
  for (const auto list : {InboxList::next_step, InboxList::next_turn}) {
    for (const auto& message : std::vector(agent.session().state().queued().list(list))) {
      if (message->source.plugin == kPlugin) agent.amend(message->id, nullptr);
    }
  }
  const bool is_repeat = !std::exchange(pursuit.is_round_over, false);
  if (!is_repeat) ++pursuit.round;
  states_.of(agent).report = {};
  agent.session().append(pursuit);
  if (const auto sent =
          agent.send(plugin_message(kPlugin, opening_of(pursuit, is_repeat)), Delivery::steer);
      !sent)
    stop(agent, std::move(pursuit), paused, sent.error().message);
}

void Rounds::when_idle(Agent& agent) {
  if (agent.status() != Status::idle) return;
  auto pursuit = of(agent);
  if (pursuit.phase == active &&
      goes_on_after(agent, pursuit, agent.session().state().last_end().value_or(EndReason{})))
    begin_round(agent, std::move(pursuit));
}

bool Rounds::goes_on_after(Agent& agent, Pursuit& pursuit, const EndReason& end) {
  auto& state = states_.of(agent);
  const auto cause = end.cause.value_or(StopCause{});
  if (end.kind == EndKind::completed && !agent.is_cancelled()) {
    state.failures = 0;
    if (++state.idle_rounds <= kMostIdleRounds) return true;
    stop(agent, pursuit, exhausted,
         formatted("In {} rounds the model did nothing that it had not done before. Say how to get "
                   "on, or make the objective clearer.",
                   kMostIdleRounds));
    return false;
  }
  // A clean context may cure a loop.
  const bool may_pass = end.error
                            ? !std::ranges::contains(kLastingFailures, end.error->code)
                            : cause.kind == StopCause::kLoop && pursuit.kind == PursuitKind::ralph;
  const auto reason = end.error ? end.error->message : cause.reason;
  if (may_pass && pursuit.on_failure == OnFailure::retry && ++state.failures <= settings_.retries) {
    agent.session().append(
        UserNotice{formatted("Round {} failed, and is tried again. {}", pursuit.round, reason)});
    return true;
  }
  stop(agent, pursuit, paused, reason.empty() ? "It was interrupted." : reason);
  return false;
}

Task<Result<StepEntry>> Rounds::before_step(const StepContext& step, Next<StepEntry> next) {
  auto entry = co_await std::move(next)();
  if (!entry) co_return entry;
  auto& has_user = states_.of(step.agent).has_user;
  has_user = has_user && step.id.step > 1;
  for (const auto& message : entry->messages) {
    if (message->source.kind != "user") continue;
    has_user = true;
    keep_for_a_retry(step.agent, *message);
  }
  const auto is_opening = [](const MessagePtr& message) {
    return message->source.plugin == kPlugin;
  };
  if (std::ranges::none_of(entry->messages, is_opening)) co_return entry;
  const auto pursuit = of(step.agent);
  auto& session = step.agent.session();
  if (pursuit.phase != active) {
    std::erase_if(entry->messages, is_opening);
  } else if (pursuit.kind == PursuitKind::ralph && !session.surface().nodes().empty()) {
    replace_range(
        session, {0, session.surface().nodes().size()},
        plugin_message(kRoundNotes, in_tags("note", "This round starts from a clean context.")));
  }
  co_return entry;
}

Task<Result<std::optional<ChecksJudged>>> Rounds::judge(const TurnStopping& turn, Claim claim) {
  auto& agent = turn.agent;
  if (!checks_.has_any(agent) ||
      (claim == Claim::going_on && !checks_.runs_between_rounds() && !of(agent).keeps_files))
    co_return std::nullopt;
  co_return co_await checks_.judge(agent, turn.stop,
                                   claim == Claim::complete ? Judge::person : Judge::program);
}

void Rounds::settle(Agent& agent, Pursuit& pursuit, const Report& report,
                    const std::optional<ChecksJudged>& verdict) const {
  const bool has_failed = verdict && !verdict->have_all_passed();
  pursuit.is_round_over = true;
  pursuit.feedback = has_failed ? checks_.evidence_of(*verdict) : "";
  if (pursuit.kind == PursuitKind::ralph && !report.summary.empty())
    pursuit.report = to_json(report);
  if (report.status == Claim::complete && is_read_only(agent)) {
    pursuit.phase = paused;
    pursuit.reason = "In plan mode nothing is changed or checked. Leave it with /plan off.";
  } else if ((report.status == Claim::complete && !has_failed) ||
             (report.status == Claim::blocked && verdict && verdict->is_verified)) {
    pursuit.phase = complete;
    pursuit.reason.clear();
  } else if (report.status == Claim::blocked || (verdict && verdict->needs_user)) {
    pursuit.phase = blocked;
    pursuit.reason =
        report.status == Claim::blocked ? "It is blocked: " + report.blocker : kNeedsSignOff;
  }
}

Task<Result<>> Rounds::end_round(const TurnStopping& turn) {
  auto& agent = turn.agent;
  if (const auto now = of(agent);
      now.phase != active || turn.kind != EndKind::completed || !turn.is_final())
    co_return {};
  const auto report = std::exchange(states_.of(agent).report, {});
  auto verdict = co_await judge(turn, report.status);
  if (!verdict) co_return fail(verdict.error());
  auto pursuit = of(agent);
  if (pursuit.phase == none) co_return {};
  settle(agent, pursuit, report, *verdict);
  const bool is_last = pursuit.phase == complete || pursuit.reason == kNeedsSignOff;
  const auto kept =
      co_await records_.after_round(agent, pursuit, report, *verdict, is_last, turn.stop);
  if (is_last && kept.have_files_changed) verdict = co_await judge(turn, report.status);
  if (!verdict) co_return fail(verdict.error());
  // The user may have paused or edited it meanwhile.
  pursuit = of(agent);
  if (pursuit.phase == none) co_return {};
  settle(agent, pursuit, report, *verdict);
  if (!kept.written) {
    const auto problem =
        "The round's files or its commit could not be written. " + kept.written.error().message;
    if (!turn.stop.requested()) agent.session().append(UserNotice{problem});
    if (pursuit.phase == complete) pursuit.reason = problem;
  }
  agent.session().append(std::move(pursuit));
  co_return {};
}

}  // namespace rein
