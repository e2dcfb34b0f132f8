#include "plugins/bridges/hooks/call_hooks.hpp"

#include "base/text.hpp"
#include "plugins/bridges/hooks/dialect.hpp"
#include "seams/deputy.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

Occasion occasion_of(HookEvent event, const ToolCall& call) {
  return {event, call.agent, hook_names_of(call.name), &call};
}

JsonObject fields_about(const ToolCall& call) {
  return {{"tool_name", hook_names_of(call.name).front()},
          {"rein_tool_name", call.name},
          {"tool_input", hook_input_of(call)},
          {"tool_use_id", call.id}};
}

void add_context(ToolCall& call, HookEvent event, const std::vector<std::string>& texts) {
  if (auto message = message_from_hooks(event, texts)) call.contexts.push_back(std::move(message));
}

class CallHooks {
 public:
  CallHooks(Scope& scope, HookRunner& runner, Approvals& approvals)
      : runner_(runner), approvals_(approvals), open_(scope) {
    // Last, so that hooks judge what any other plugin has rewritten, and ask only what no rule
    // forbids.
    scope.on(kToolPrepare, std::bind_front(&CallHooks::before, this), Phase::last);
    scope.on(kToolGuard, std::bind_front(&CallHooks::ask_if_told, this), Phase::last);
    scope.on(kApprovalDeputy, std::bind_front(&CallHooks::answer_for_user, this));
    // As part of the call, so that undo takes what a formatter changes for the agent's work.
    scope.on(kToolExecute, std::bind_front(&CallHooks::after, this), Phase::last);
    scope.on(kToolResult, [this](const ToolOutcome& outcome) {
      open_.of(outcome.call.agent).erase(&outcome.call);
    });
  }

 private:
  Task<Result<>> before(const ToolDraft& draft) {
    auto& call = draft.call;
    const auto& halt = runner_.halt_of(call.agent);
    HookAnswer answer;
    if (!halt) answer = co_await judge(draft);
    add_context(call, HookEvent::pre_tool_use, answer.contexts);
    if (halt) co_return fail(kDenied, "A hook has ended this turn, so nothing ran.");
    if (answer.blocks())
      co_return refuse(call, with_reason("A PreToolUse hook refused this call", answer.reason));
    auto& question = open_.of(call.agent)[&call];
    if (answer.decision == HookDecision::ask)
      question = with_reason("A hook asks first", answer.reason);
    co_return {};
  }

  /// The agent can edit a project's scripts, so what they rewrite goes before the user's hooks
  /// again.
  Task<HookAnswer> judge(const ToolDraft& draft) {
    auto& call = draft.call;
    HookAnswer all;
    for (const bool is_review : {false, true}) {
      auto hooks = runner_.hooks_for(occasion_of(HookEvent::pre_tool_use, call));
      std::erase_if(hooks, [&](const auto& hook) { return is_review && !hook->project.empty(); });
      if (hooks.empty()) break;
      auto answer =
          co_await runner_.run(std::move(hooks), call.agent, fields_about(call), call.stop);
      const bool rewrites = answer.input.is_object() && !answer.blocks();
      if (rewrites) draft.arguments = arguments_from(answer.input.get_object(), call);
      const bool needs_review = rewrites && answer.is_input_projects;
      if (is_review)
        std::erase_if(answer.contexts,
                      [&](auto& each) { return std::ranges::contains(all.contexts, each); });
      all.add(std::move(answer));
      if (!needs_review) break;
    }
    co_return all;
  }

  /// The user sees the results of the agent that they talk to, and not those of a subagent.
  std::unexpected<Error> refuse(const ToolCall& call, const std::string& words) {
    call.agent.session().append(
        AccessDecided{false, "hook", question_about(call, Right::call, "").target, words});
    if (call.agent.options().parent) runner_.tell(call.agent, "In a subagent: " + words);
    return fail(kDenied, "{}", words);
  }

  Task<Result<>> ask_if_told(const ToolCall& call) {
    const auto& reason = open_.of(call.agent)[&call];
    if (!reason) return ready(Result<>());
    return approvals_.ask(call.agent, question_about(call, Right::call, *reason), call.stop);
  }

  Task<Result<ApprovalDecided>> answer_for_user(const ApprovalRequest& request,
                                                Next<ApprovalDecided> next) {
    const auto right = request.question.right;
    const auto answer = co_await consult(request);
    if (answer.blocks() || answer.halt) {
      co_return ApprovalDecided{
          .verdict = Verdict::refused,
          .reason = with_reason("A PermissionRequest hook refused this", answer.reason)};
    }
    // A call is asked about only because of a rule or another hook, and no hook lifts those.
    if (answer.decision != HookDecision::allow || right == Right::call)
      co_return co_await std::move(next)();
    if (!answer.input.is_null()) {
      runner_.tell(request.agent,
                   "A PermissionRequest hook allows another input than the one that was judged, so "
                   "its answer does not count. Rewrite input in a PreToolUse hook.");
      co_return co_await std::move(next)();
    }
    co_return ApprovalDecided{.verdict = Verdict::once,
                              .reason = "A PermissionRequest hook allowed it."};
  }

  /// A right to a path or a host outlasts the call, so it is put as request_access whoever asks.
  Task<HookAnswer> consult(const ApprovalRequest& request) {
    const auto& question = request.question;
    const auto right = question.right;
    constexpr auto kEvent = HookEvent::permission_request;
    if (right == Right::read || right == Right::write || right == Right::host) {
      const Json input = JsonObject{{right == Right::host ? "host" : "path", question.target},
                                    {"right", name_of(right)},
                                    {"reason", question.reason}};
      const ToolCall call{.agent = request.agent, .name = "request_access", .arguments = input};
      return runner_.fire(occasion_of(kEvent, call), fields_about(call), request.stop);
    }
    for (const auto* call : std::views::keys(open_.of(request.agent))) {
      if (question_about(*call, right, "").target == question.target)
        return runner_.fire(occasion_of(kEvent, *call), fields_about(*call), request.stop);
    }
    return ready(HookAnswer());
  }

  Task<Result<ToolOutput>> after(ToolCall& call, Next<ToolOutput> next) {
    auto output = co_await std::move(next)();
    const bool has_failed = !output || !output->error_code.empty() ||
                            integer_of(member(output->meta, "exitCode")).value_or(0) != 0;
    const auto event = has_failed ? HookEvent::post_tool_use_failure : HookEvent::post_tool_use;
    auto hooks = runner_.hooks_for(occasion_of(event, call));
    if (hooks.empty()) co_return output;

    const auto content =
        runner_.without_secrets(call.agent, output ? output->content : output.error().message);
    auto fields = fields_about(call);
    if (has_failed) fields.insert({{"error", content}, {"is_interrupt", false}});
    if (!has_failed) fields["tool_response"] = hook_response_of(call, content);
    auto answer = co_await runner_.run(std::move(hooks), call.agent, std::move(fields), call.stop);
    if (output && !answer.output.is_null()) output->replace(content_from(answer.output));
    if (answer.blocks()) {
      answer.contexts.push_back(with_reason(
          formatted("A hook objects to the call of {}, which has run", call.name), answer.reason));
      runner_.tell(call.agent, answer.contexts.back());
    }
    add_context(call, event, answer.contexts);
    co_return output;
  }

  HookRunner& runner_;
  Approvals& approvals_;
  /// The calls that are under way, each with why a hook wants the user asked, if one does.
  PerAgent<std::map<const ToolCall*, std::optional<std::string>>> open_;
};

}  // namespace

void hook_into_calls(Scope& scope, HookRunner& runner, Approvals& approvals) {
  scope.own<CallHooks>(scope, runner, approvals);
}

}  // namespace rein
