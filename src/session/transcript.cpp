#include "session/transcript.hpp"

#include "base/text.hpp"
#include "session/code_events.hpp"
#include "session/core_events.hpp"
#include "session/run_events.hpp"
#include "session/view_events.hpp"

namespace rein {
namespace {

using enum Passage::Kind;

/// A line for each argument, with strings as they are, since code is unreadable as JSON.
std::string arguments_text(const std::string& arguments) {
  const auto parsed = parse_json(arguments);
  if (!parsed || !parsed->is_object()) return arguments;
  std::vector<std::string> lines;
  for (const auto& entry : parsed->get_object()) {
    const auto& value = entry.value();
    const auto text = value.is_string() ? std::string(text_of(value)) : json_text(value);
    lines.push_back(formatted("{}:{}{}", std::string_view(entry.key()),
                              text.contains('\n') ? '\n' : ' ', text));
  }
  return joined(lines, "\n");
}

Passage passage_of(const Block& block, const Message& message) {
  if (const auto* thought = std::get_if<ReasoningBlock>(&block))
    return {reasoning, "Reasoning", thought->text};
  if (const auto* called = std::get_if<ToolCallBlock>(&block))
    return {call, "Call: " + called->name, arguments_text(called->arguments)};
  if (const auto* output = std::get_if<ToolResultBlock>(&block))
    return output->is_error ? Passage{failure, "Failure", output->text()}
                            : Passage{result, "Result", output->text()};
  const auto* image = std::get_if<ImageBlock>(&block);
  const auto text = image ? image->caption() : std::get<TextBlock>(block).text;
  if (message.role == Role::assistant) return {answer, "Model", text};
  if (message.source.kind == "user") return {prompt, "User", text};
  return {context, "Context", text};
}

std::vector<Passage> passages_of(const ChecksJudged& verdict) {
  std::vector<Passage> passages;
  passages.reserve(verdict.results.size());
  for (const auto& each : verdict.results) {
    passages.push_back({each.has_passed ? result : failure,
                        each.has_passed ? "A check passed" : "A check failed",
                        formatted("{}\n{}", each.name, each.output)});
  }
  return passages;
}

}  // namespace

std::vector<Passage> passages_of(const Event& event) {
  if (const auto start = event.as<TurnStart>()) return {{turn, formatted("Turn {}", start->turn)}};
  if (const auto end = event.as<TurnEnd>(); end && end->reason.kind != EndKind::completed) {
    const auto& reason = end->reason;
    return {{note, formatted("The turn ended: {}", name_of(reason.kind)),
             reason.error ? reason.error->message : reason.cause.value_or(StopCause{}).reason}};
  }
  if (const auto changed = event.as<ViewChanged>())
    return {{note, "The view changed", changed->detail}};
  if (const auto verdict = event.as<ChecksJudged>()) return passages_of(*verdict);
  if (const auto child = event.as<SubagentChanged>())
    return {
        {note, formatted("Subagent {}: {}", child->state_key, child->status), child->description}};
  if (const auto pursuit = event.as<Pursuit>(); pursuit && pursuit->phase > PursuitPhase::active)
    return {{note, formatted("The objective is {}", name_of(pursuit->phase)), pursuit->reason}};
  if (const auto inner = event.as<CodeCallStarted>())
    return {{note, "The program calls " + inner->name, inner->arguments}};
  if (const auto handover = event.as<HandedOver>())
    return {{answer, "Handover to " + handover->name, handover->text}};
  const auto message = message_of(event);
  if (!message) return {};
  const bool replaces = event.is_replacement();
  // A copy that was only made shorter has nothing new to read.
  if (replaces && message->source.kind != "plugin") return {};
  std::vector<Passage> passages;
  for (const auto& block : message->content) {
    auto& passage = passages.emplace_back(passage_of(block, *message));
    if (replaces) passage = {context, "In place of earlier messages", std::move(passage.text)};
  }
  return passages;
}

}  // namespace rein
