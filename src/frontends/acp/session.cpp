#include "frontends/acp/session.hpp"

#include "base/text.hpp"
#include "frontends/acp/questions.hpp"
#include "frontends/acp/settings.hpp"
#include "frontends/notices.hpp"
#include "frontends/receipt_text.hpp"
#include "frontends/slash_commands.hpp"
#include "session/model_events.hpp"

namespace rein::acp {
namespace {

constexpr Duration kOutputInterval{150};
constexpr std::size_t kMuchUnsent = 1U << 20U;
/// They open another session or leave, which only the editor can do.
constexpr std::array kNotOffered{"exit", "fork", "new", "quit", "resume", "rewind"};

}  // namespace

Session::Session(Api& api, RpcPeer& peer, Abilities abilities,
                 const std::vector<std::string>& models, std::shared_ptr<Subscription> events,
                 SessionStatus status)
    : api_(api),
      peer_(peer),
      abilities_(abilities),
      models_(models),
      events_(std::move(events)),
      id_(events_->session_id()),
      status_(std::move(status)),
      options_(config_options(status_, models)),
      updates_(abilities, status_, std::bind_front(&Session::send, this)),
      passed_on_(events_->cursor()) {
  events_->on_output = [this](std::string_view bytes) {
    updates_.add_output(bytes);
    if (output_timer_) return;
    output_timer_.emplace(kOutputInterval, [this] {
      if (peer_.unsent_bytes() < kMuchUnsent) updates_.flush_output();
      output_timer_.reset();
    });
  };
}

void Session::send(std::string_view kind, JsonObject update) const {
  update["sessionUpdate"] = kind;
  JsonObject params{{"sessionId", id_}};
  params["update"] = std::move(update);
  peer_.notify("session/update", std::move(params));
}

JsonObject Session::settings() const { return settings_of(status_, models_); }

Task<> Session::follow() {
  while (co_await peer_.room({})) {
    const auto events = co_await events_->next();
    if (!events) updates_.warn(events.error().message);
    if (!events || events->empty()) break;
    for (const auto& event : *events) {
      updates_.apply(event);
      if (event.type() != AssistantChunk::kType && !updates_.is_history(event))
        co_await take(event);
    }
    passed_on_ = events_->cursor();
    advanced_.notify();
  }
  for (const auto& settled : std::views::values(asked_))
    settled->request({.kind = StopCause::kDisposed});
  co_await questions_.drain();
  has_ended_ = true;
  advanced_.notify();
}

Task<> Session::caught_up() {
  co_await advanced_.until(
      [this, end = events_->end()] { return has_ended_ || passed_on_ >= end; });
}

Task<> Session::take(const Event& event) {
  if (const auto asked = event.as<ApprovalAsked>()) {
    const auto* call = updates_.open_call();
    // Calls run side by side, and a question names only its tool.
    const bool is_about_call =
        call && asked->subagent.empty() &&
        (asked->right == Right::call || asked->right == Right::full_access) &&
        asked->target.substr(0, asked->target.find_first_of(": ")) == text_of(call->at("name"));
    questions_.spawn(ask(*asked, is_about_call ? *call : JsonObject(),
                         asked_[asked->id] = std::make_shared<StopSource>()));
  } else if (const auto decided = event.as<ApprovalDecided>()) {
    if (const auto node = asked_.extract(decided->id))
      node.mapped()->request({.kind = StopCause::kUser});
  } else if (const auto end = event.as<TurnEnd>()) {
    last_end_ = end->reason;
  } else if (event.type() == PlanMode::kType || event.type() == SessionTitled::kType ||
             event.type() == FallbackTaken::kType ||
             (event.type() == UserMessage::kType && status_.title.empty())) {
    co_await tell_settings();
  }
}

Task<> Session::ask(ApprovalAsked asked, JsonObject call, std::shared_ptr<StopSource> settled) {
  if (settled->stop().requested()) co_return;
  const bool is_own_call = call.empty();
  const auto call_id = is_own_call ? Json("question-" + asked.id) : call["toolCallId"];
  const bool is_in_form =
      asked.right == Right::answer && (abilities_.has_forms || asked.options.empty());
  if (is_own_call && !is_in_form)
    send("tool_call",
         {{"toolCallId", call_id}, {"title", heading_of(asked.right)}, {"status", "pending"}});
  auto decision =
      co_await put_to_user(peer_, abilities_, {id_, asked, std::move(call)}, settled->stop());
  decision.id = asked.id;
  const bool is_granted = is_yes(decision.verdict);
  if (is_own_call && !is_in_form)
    send("tool_call_update",
         {{"toolCallId", call_id}, {"status", is_granted ? "completed" : "failed"}});
  if (settled->stop().requested()) co_return;
  if (!is_own_call && is_granted)
    send("tool_call_update", {{"toolCallId", call_id}, {"status", "in_progress"}});
  std::ignore = co_await api_.call(AnswerApproval{id_, decision});
}

Task<> Session::tell_settings() {
  const auto status = co_await api_.call(GetStatus{id_});
  if (!status) co_return;
  const auto before = std::exchange(status_, *status);
  if (before.title != status_.title) send("session_info_update", {{"title", status_.title}});
  if (mode_of(before) != mode_of(status_))
    send("current_mode_update", {{"currentModeId", mode_of(status_)}});
  if (const auto old = std::exchange(options_, config_options(status_, models_)); old != options_)
    send("config_option_update", {{"configOptions", options_}});
}

Task<> Session::introduce(std::vector<std::string> notes) {
  // A client passes over updates for a session that it has not yet been told of.
  co_await yield();
  JsonArray offered;
  for (const auto& command :
       (co_await api_.call(ListCommands{id_, true})).value_or(std::vector<CommandInfo>())) {
    if (std::ranges::contains(kNotOffered, command.name)) continue;
    auto& entry =
        offered
            .emplace_back(JsonObject{{"name", command.name}, {"description", command.description}})
            .get_object();
    if (!command.usage.empty()) entry["input"] = JsonObject{{"hint", command.usage}};
  }
  send("available_commands_update", {{"availableCommands", std::move(offered)}});
  for (const auto& note : notes) updates_.warn(note);
}

/// Whether the agent has been set to work.
Task<Result<bool>> Session::begin(SendPrompt message, Stop stop) {
  const auto command = co_await slash_command_in(api_, message.text, id_);
  if (!command) co_return fail(command.error());
  if (const auto& wanted = *command) {
    const auto output =
        std::ranges::contains(kNotOffered, wanted->name)
            ? fail(kBadConfig, "For /{}, use the editor's own controls.", wanted->name)
            : co_await api_.call(*wanted, stop);
    co_await caught_up();
    if (!output && stop.requested()) co_return false;
    if (const auto text = output ? plain_text(*output) : output.error().message;
        !trimmed(text).empty())
      updates_.say(text);
    co_await tell_settings();
    if (!output || output->prompt.empty()) co_return output && output->has_begun;
    message.text = output->prompt;
  }
  if (stop.requested()) co_return false;
  co_return (co_await api_.call(std::move(message), stop)).transform([](const SentPrompt&) {
    return true;
  });
}

Task<Result<std::string>> Session::prompt(SendPrompt message, Stop stop) {
  const auto cancelled = cancelled_;
  const StopCallback on_stop(stop.token(), [&] {
    if (!has_ended_) questions_.spawn(cancel());
  });
  const auto begun = co_await begin(std::move(message), cancelled->stop());
  // One that came while there was no turn to cancel.
  if (cancelled->stop().requested() && begun.value_or(false))
    std::ignore = co_await api_.call(CancelTurn{id_});
  const auto result =
      begun.value_or(false) ? co_await api_.call(AwaitIdle{id_}) : Result<RunResult>();
  co_await caught_up();
  if (cancelled->stop().requested() || (!result && result.error().code == kUnknownSession))
    co_return "cancelled";
  if (!begun || !result) co_return fail(begun ? result.error() : begun.error());
  co_return *begun ? conclude(*result) : "end_turn";
}

Result<std::string> Session::conclude(const RunResult& result) const {
  const auto end = last_end_.value_or(EndReason{});
  const auto failure = end.error.value_or(Failure{}).code;
  if (result.reason == Reason::cancelled) return "cancelled";
  if (end.kind == EndKind::max_tokens || failure == "REPLY_CUT") {
    updates_.say(result.detail);
    return "max_tokens";
  }
  if (failure == kBadKey) return fail(kBadKey, "{}", result.detail);
  if (result.reason == Reason::error || result.reason == Reason::usage)
    return fail(result.reason == Reason::usage ? kBadConfig : "TURN_FAILED", "{}", result.detail);
  if (!result.checks.empty() || result.rounds) updates_.say(receipt_text(result));
  if (result.level == Level::stopped) updates_.say(result.detail);
  if (result.reason == Reason::limit) return "max_turn_requests";
  return end.kind == EndKind::blocked ? "refusal" : "end_turn";
}

Task<> Session::cancel() {
  std::exchange(cancelled_, std::make_shared<StopSource>())->request({.kind = StopCause::kUser});
  std::ignore = co_await api_.call(CancelTurn{id_});
}

}  // namespace rein::acp
