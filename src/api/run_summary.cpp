#include "api/run_summary.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "session/history.hpp"

namespace rein {
namespace {

std::pair<Reason, std::string> explain_end(const EndReason& end) {
  const auto cause = end.cause.value_or(StopCause{});
  const auto error = end.error.value_or(Failure{});
  switch (end.kind) {
    case EndKind::completed:
      return {Reason::completed, ""};
    case EndKind::blocked:
      return {Reason::blocked, cause.reason};
    case EndKind::max_tokens:
      return {Reason::error,
              "The reply was cut off at the model's output limit. Ask for less at a time, or raise "
              "maxTokens in the row of the model's adapter."};
    case EndKind::error:
      if (error.code == kChecksFailed) return {Reason::checks, error.message};
      if (error.code == kBadConfig) return {Reason::usage, error.message};
      return {error.code == kBlocked ? Reason::blocked : Reason::error, error.message};
    case EndKind::aborted:
    case EndKind::interrupted:
      break;
  }
  if (cause.kind == StopCause::kFailure) return {Reason::error, cause.reason};
  return {cause.kind == StopCause::kLimit || cause.kind == StopCause::kLoop ? Reason::limit
                                                                            : Reason::cancelled,
          cause.reason};
}

/// By the usual names of tests, or because a check names it.
bool is_test(const std::string& path, const std::vector<CheckResult>& checks) {
  constexpr std::array kPatterns{"*/test/*",     "*/tests/*",    "*/__tests__/*", "*/spec/*",
                                 "*/testdata/*", "*/test[_.-]*", "*[_.-]test.*",  "*[_.-]tests.*",
                                 "*[_.]spec.*",  "*/conftest.py"};
  const auto names_it = [&](const CheckResult& check) {
    const auto words = ' ' + replaced(check.name, "./", "") + ' ';
    return check.exit_code && !words.starts_with(" test ") && words.contains(' ' + path + ' ') &&
           fits_pattern("*.*", path);
  };
  return std::ranges::any_of(kPatterns,
                             [&](auto each) { return fits_pattern(each, '/' + lowered(path)); }) ||
         fits_pattern("*[a-z]Test*.*", path) || std::ranges::any_of(checks, names_it);
}

}  // namespace

void RunSummary::Run::count(const Event& event, std::int64_t busy_ms) {
  if (const auto usage = usage_in(event)) used.usage += *usage;
  used.busy_ms += busy_ms;
  if (event.type() == AssistantChunk::kType || event.is_replacement()) return;
  if (event.type() == StepStart::kType || event.type() == ChildStep::kType) {
    ++used.steps;
    is_verdict_fresh = false;
  } else if (const auto changed = event.as<FilesChanged>()) {
    files_changed.insert_range(changed->paths);
    is_blind =
        is_blind || !changed->blind_because.empty() || changed->count > changed->paths.size();
  } else if (const auto result = event.as<ToolResult>()) {
    if (const auto path = text_of(member(result->meta, "changed")); !path.empty())
      files_changed.emplace(path);
  } else if (const auto ended = event.as<TurnEnd>()) {
    is_blind = is_blind || ended->reason.kind == EndKind::interrupted;
  }
}

void RunSummary::apply(const Event& event) {
  if (const auto usage = usage_in(event)) all_usage_ += *usage;
  const auto busy_ms = busy_.added_by(event);
  run_.count(event, busy_ms);
  if (goal_) goal_->count(event, busy_ms);
  if (event.type() == AssistantChunk::kType || event.is_replacement()) return;
  if (event.type() == SessionResumed::kType || event.type() == RunBegun::kType) {
    if (run_.pursuit) goal_ = run_;
    // A resume that took no turn, as for a command, is no run.
    if (run_.end || !earlier_) earlier_ = std::move(run_);
    run_ = {};
  } else if (event.type() == RunContinued::kType) {
    lacks_start_ = lacks_start_ || (!run_.pursuit && !goal_);
    if (goal_ && !run_.pursuit) run_ = std::exchange(goal_, std::nullopt).value();
  } else if (event.type() == TurnStart::kType) {
    run_.end = EndReason{
        EndKind::interrupted, {}, StopCause{.reason = "It is still running, or it crashed."}};
    run_.text.clear();
    run_.unanswered.clear();
    run_.is_verdict_fresh = false;
  } else if (const auto end = event.as<TurnEnd>()) {
    run_.end = end->reason;
  } else if (const auto pursuit = event.as<Pursuit>()) {
    if (pursuit->phase == PursuitPhase::active || run_.pursuit) run_.pursuit = *pursuit;
  } else if (const auto verdict = event.as<ChecksJudged>()) {
    take_verdict(*verdict);
  } else {
    apply_to_work(event);
  }
}

/// One that comes between turns, from /verify, takes the place of that of the last turn.
void RunSummary::take_verdict(const ChecksJudged& verdict) {
  if (!run_.end && earlier_) run_ = std::exchange(earlier_, std::nullopt).value();
  run_.verdict = verdict;
  run_.is_verdict_fresh = true;
  const auto end = run_.end.value_or(EndReason{EndKind::interrupted});
  const auto code = end.error.value_or(Failure{}).code;
  if (end.kind != EndKind::completed && code != kChecksFailed && code != kBlocked) return;
  run_.end = EndReason{};
  if (verdict.have_all_passed()) return;
  run_.end = EndReason::failed(
      verdict.needs_user ? Failure{kBlocked, "The work needs your sign-off."}
                         : Failure{kChecksFailed, "The checks failed when they were run again."});
}

void RunSummary::apply_to_work(const Event& event) {
  if (const auto reply = event.as<AssistantMessage>()) {
    run_.text = reply->message->text();
  } else if (const auto answer = event.as<StructuredAnswer>()) {
    run_.text = run_.pursuit ? std::string(text_of(member(answer->value, "summary")))
                             : json_text(answer->value);
  } else if (const auto asked = event.as<ApprovalAsked>()) {
    run_.last_asked =
        asked->right == Right::answer
            ? formatted(
                  "It asked a question that nobody could answer: {} Give the answer in the task, "
                  "or run it at a terminal.",
                  asked->target)
            : formatted(
                  "It needed an approval that nobody could give: {} ({}). Run it at a terminal, or "
                  "give the right with --allow, --add-dir or --allow-net.",
                  asked->target, name_of(asked->right));
  } else if (const auto fixed = event.as<ChecksFixed>()) {
    // No verdict covers a check that came after it. The note of untouched paths adds none.
    if (fixed->untouched.empty() && !fixed->all().empty()) run_.is_verdict_fresh = false;
  } else if (const auto decided = event.as<ApprovalDecided>()) {
    if (decided->verdict == Verdict::unavailable) run_.unanswered = run_.last_asked;
  } else if (const auto result = event.as<ToolResult>()) {
    if (!result->error) run_.unanswered.clear();
  }
}

std::pair<Reason, std::string> RunSummary::explain(const Result<>& durable) const {
  if (!durable) return explain_end(EndReason::failed(Failure::of(durable.error())));
  const auto pursuit = run_.pursuit.value_or(Pursuit{});
  if (pursuit.phase == PursuitPhase::exhausted) return {Reason::limit, pursuit.reason};
  if (pursuit.phase == PursuitPhase::blocked) return {Reason::blocked, pursuit.reason};
  auto explained = explain_end(run_.end.value_or(EndReason{EndKind::aborted}));
  if (explained.first != Reason::completed) return explained;
  if (pursuit.is_unfinished())
    return {Reason::cancelled,
            pursuit.reason.empty() ? "It is still running, or it crashed." : pursuit.reason};
  explained.second = pursuit.reason;
  const bool is_verified = run_.is_verdict_fresh && run_.verdict.is_verified;
  return is_verified || run_.unanswered.empty() ? explained
                                                : std::pair(Reason::blocked, run_.unanswered);
}

RunResult RunSummary::result(std::string session_id, const Result<>& durable) const {
  if (!run_.end && !run_.pursuit && earlier_) {
    RunSummary before;
    before.run_ = *earlier_;
    before.all_usage_ = all_usage_;
    return before.result(std::move(session_id), durable);
  }
  RunResult result{.session_id = std::move(session_id),
                   .text = run_.text,
                   .steps = run_.used.steps,
                   .usage = run_.used.usage,
                   .session_usage = all_usage_,
                   .cost_usd = run_.used.usage.cost_usd(),
                   .duration_ms = run_.used.busy_ms,
                   .files_changed = {run_.files_changed.begin(), run_.files_changed.end()},
                   .may_have_changed_more =
                       run_.is_blind || (run_.end && run_.end->kind == EndKind::interrupted),
                   .checks = run_.verdict.results,
                   .are_checks_earlier = !run_.verdict.results.empty() && !run_.is_verdict_fresh};
  if (run_.pursuit) result.rounds = run_.pursuit->round;
  for (const auto& path : result.files_changed) {
    if (is_test(path, result.checks)) result.tests_edited.push_back(path);
  }
  std::tie(result.reason, result.detail) = explain(durable);
  if (result.reason == Reason::completed)
    result.level =
        run_.is_verdict_fresh && run_.verdict.is_verified ? Level::verified : Level::done;
  return result;
}

Task<Result<RunSummary>> RunSummary::of(LogReader& log) {
  RunSummary summary;
  const auto take = [&](const std::vector<Event>& page) {
    for (const auto& event : page) {
      // What a fork or an import began with was no run of its own, and may say anything.
      if (event.seq() >= log.header().seed_length) summary.apply(event);
    }
    return ready(Result<>());
  };
  co_return (co_await for_each_page(log, take)).transform([&] { return std::move(summary); });
}

}  // namespace rein
