#include "frontends/acp/questions.hpp"

#include "base/terminal_text.hpp"
#include "base/text.hpp"
#include "frontends/notices.hpp"

namespace rein::acp {
namespace {

JsonObject option(std::string_view id, std::string_view name, const char* kind) {
  return {{"optionId", id}, {"name", name}, {"kind", kind}};
}

JsonArray options_for(const ApprovalAsked& asked) {
  JsonArray options;
  if (asked.right == Right::answer) {
    for (const auto& [index, text] : std::views::enumerate(asked.options))
      options.emplace_back(option(std::to_string(index + 1), text, "allow_once"));
  } else if (asked.right >= Right::sign_off) {
    options.emplace_back(option(name_of(Verdict::once), "Yes", "allow_once"));
  } else {
    options.emplace_back(option(name_of(Verdict::once), "Allow once", "allow_once"));
    options.emplace_back(
        option(name_of(Verdict::session), "Allow for this session", "allow_always"));
    options.emplace_back(
        option(name_of(Verdict::project), "Allow for this project", "allow_always"));
  }
  options.emplace_back(option(name_of(Verdict::refused),
                              asked.right == Right::answer ? "None of these" : "No",
                              "reject_once"));
  return options;
}

/// All that a yes grants is in its content, since a title may be cut.
JsonObject call_for(const Question& question) {
  const auto& asked = question.asked;
  auto call = question.call;
  if (call.empty()) {
    call = {{"toolCallId", "question-" + asked.id},
            {"kind", asked.right == Right::plan ? "switch_mode" : "other"}};
  }
  // Some editors show only the title.
  if (question.call.empty() || asked.right != Right::call) {
    call["title"] =
        formatted("{} {}", heading_of(asked.right), inert_line(asked.target, kLongestTitle));
  }
  call["status"] = "pending";
  auto words = formatted("{}\n{}", heading_of(asked.right), asked.target);
  if (!asked.detail.empty() && !call.contains("content")) words += '\n' + asked.detail;
  if (!asked.reason.empty()) words += "\nWhy: " + asked.reason;
  if (!asked.subagent.empty()) words += "\nFrom: " + asked.subagent;
  auto& content =
      call.contains("content") ? call["content"].as_array() : call["content"].emplace_array();
  content.emplace_back(verbatim_content(words, asked.right == Right::plan ? "markdown" : ""));
  return call;
}

Task<ApprovalDecided> ask_permission(RpcPeer& peer, Question question, Stop stop) {
  const auto options = options_for(question.asked);
  const auto reply = co_await peer.call("session/request_permission",
                                        JsonObject{{"sessionId", question.session_id},
                                                   {"toolCall", call_for(question)},
                                                   {"options", options}},
                                        std::move(stop));
  if (!reply) co_return {.verdict = Verdict::unavailable};
  const auto& outcome = member(*reply, "outcome");
  const auto& chosen = member(outcome, "optionId");
  const bool was_offered =
      std::ranges::any_of(options, [&](const Json& each) { return each.at("optionId") == chosen; });
  if (member(outcome, "outcome") != "selected" || !was_offered)
    co_return {.verdict = Verdict::refused};
  if (const auto verdict = from_json<Verdict>(chosen)) co_return {.verdict = *verdict};
  co_return {.verdict = Verdict::once, .reason = std::string(text_of(chosen))};
}

Task<ApprovalDecided> ask_in_form(RpcPeer& peer, Question question, Stop stop) {
  const auto& asked = question.asked;
  JsonArray choices;
  for (const auto& [index, text] : std::views::enumerate(asked.options))
    choices.emplace_back(JsonObject{{"const", std::to_string(index + 1)}, {"title", text}});
  JsonObject properties;
  if (!choices.empty()) {
    properties["choice"] =
        asked.takes_several
            ? JsonObject{{"type", "array"}, {"items", JsonObject{{"anyOf", choices}}}}
            : JsonObject{{"type", "string"}, {"oneOf", choices}};
  }
  properties["text"] = JsonObject{
      {"type", "string"}, {"title", choices.empty() ? "Your answer" : "Or in your own words"}};
  const JsonObject form{
      {"mode", "form"},
      {"sessionId", question.session_id},
      {"message", asked.target},
      {"requestedSchema", JsonObject{{"type", "object"}, {"properties", properties}}}};
  const auto reply =
      (co_await peer.call("elicitation/create", form, std::move(stop))).value_or(Json());
  const auto& content = member(reply, "content");
  std::string answer(trimmed(text_of(member(content, "text"))));
  if (const auto& choice = member(content, "choice"); answer.empty())
    answer = choice.is_array() ? joined(from_json<std::vector<std::string>>(choice).value_or(
                                            std::vector<std::string>()),
                                        " ")
                               : text_of(choice);
  if (member(reply, "action") != "accept" || answer.empty())
    co_return {.verdict = Verdict::refused};
  co_return {.verdict = Verdict::once, .reason = std::move(answer)};
}

}  // namespace

Task<ApprovalDecided> put_to_user(RpcPeer& peer, Abilities abilities, Question question,
                                  Stop stop) {
  if (question.asked.right != Right::answer)
    return ask_permission(peer, std::move(question), std::move(stop));
  if (abilities.has_forms) return ask_in_form(peer, std::move(question), std::move(stop));
  if (question.asked.options.empty()) return ready(ApprovalDecided{.verdict = Verdict::refused});
  return ask_permission(peer, std::move(question), std::move(stop));
}

}  // namespace rein::acp
