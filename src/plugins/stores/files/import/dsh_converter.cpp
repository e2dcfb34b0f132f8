#include "plugins/stores/files/import/dsh_converter.hpp"

#include <set>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "session/repair.hpp"

namespace rein {
namespace {

constexpr std::array kStepTypes{StepStart::kType,        StepEnd::kType,    AssistantChunk::kType,
                                AssistantMessage::kType, ToolCalled::kType, ToolResult::kType};
constexpr std::array kOtherSharedTypes{TurnStart::kType,      TurnEnd::kType,
                                       UserMessage::kType,    HeaderChanged::kType,
                                       RequestContext::kType, SessionTitled::kType};
constexpr std::array<std::string_view, 4> kSharedBlocks{
    TextBlock::kType, ReasoningBlock::kType, ToolCallBlock::kType, ToolResultBlock::kType};

std::string usable_id(std::string_view id) {
  return id.empty() || is_session_id(id) ? std::string(id) : "dsh-" + sha256(id).substr(0, 16);
}

Json take(JsonObject& object, std::string_view key) {
  auto value = std::move(object[key]);
  object.erase(key);
  return value;
}

/// The reasons that dsh's early releases wrote.
void upgrade_end(JsonObject& reason) {
  const std::string kind(text_of(member(reason, "kind")));
  if (kind == "disposed" || (kind == "aborted" && !member(reason, "reason").is_object())) {
    reason = {{"kind", "aborted"},
              {"reason", JsonObject{{"kind", kind == "disposed" ? "disposed" : "legacy"}}}};
  } else if (kind == "error" && !reason.contains("error")) {
    const auto& failure = member(reason, "failure");
    const JsonObject unknown{{"code", "UNKNOWN"}, {"message", text_of(member(reason, "message"))}};
    reason = {{"kind", "error"}, {"error", failure.is_object() ? failure.get_object() : unknown}};
  }
}

}  // namespace

Result<SessionHeader> DshConverter::header_of(const Json& row) {
  SessionHeader header{.id = usable_id(text_of(member(row, "id"))),
                       .created_at = integer_of(member(row, "createdAt")).value_or(0),
                       .cwd = std::string(text_of(member(row, "cwd"))),
                       .parent = usable_id(text_of(member(row, "parentSession"))),
                       .imported_from = "dsh"};
  if (header.id.empty()) return fail(kBadConfig, "its header has no id");
  return header;
}

bool DshConverter::accept(Event event, std::vector<Event>& events) {
  if (!state_.apply(event)) return false;
  events.push_back(std::move(event));
  return true;
}

void DshConverter::convert(const Event& source, std::vector<Event>& events) {
  if (source.type() == AssistantChunk::kType && source.as<AssistantChunk>() &&
      accept(source, events))
    return;
  const std::string type(source.type() == "steering/message" ? UserMessage::kType : source.type());
  close_before(type, source, events);

  JsonObject envelope{{"type", type}, {"seq", state_.next_seq()}, {"time", source.time()}};
  auto& data = envelope["data"] = source.data();
  const bool is_shared =
      std::ranges::contains(kStepTypes, type) || std::ranges::contains(kOtherSharedTypes, type);
  if (is_shared && data.is_object()) {
    const auto* placement = source.placement();
    upgrade(type, data.get_object(), source.seq());
    if (!placement || !placement->replaces) renumber(type, data.get_object());
    if (placement)
      replace_unsupported(member_to_change(
          type == UserMessage::kType ? data : member_to_change(data, "message"), "content"));
    if (type == SessionTitled::kType) envelope["ignorable"] = true;
    if (placement) place(*placement, envelope);
    if (accept(Event::parse(envelope).value(), events)) return;
  }
  if (source.placement()) ++hidden_messages_;
  const JsonObject kept{{"type", formatted("dsh/{}", source.type())},
                        {"seq", state_.next_seq()},
                        {"time", source.time()},
                        {"data", source.data()},
                        {"ignorable", true}};
  accept(Event::parse(kept).value(), events);
}

/// dsh can leave a call with no result, or a step with no end, in the middle of a log.
void DshConverter::close_before(const std::string& type, const Event& source,
                                std::vector<Event>& events) {
  std::vector<Event> closing;
  if (type == TurnStart::kType) {
    closing = turn_closing(state_, source.time(), Tail::whole);
  } else if (type == StepStart::kType || type == TurnEnd::kType ||
             (type == StepEnd::kType && !state_.progress().owed().empty())) {
    closing = step_closing(state_, source.time(), Tail::whole);
  }
  for (auto& event : closing) accept(std::move(event), events);
  if (!closing.empty()) shifts_[source.seq()] = state_.next_seq() - source.seq();
}

void DshConverter::upgrade(const std::string& type, JsonObject& data, Seq seq) const {
  if (type == UserMessage::kType) {
    Json message = data.contains("message") ? take(data, "message") : std::move(data);
    upgrade_message(message, "user", seq);
    data = message.is_object() ? message.get_object() : JsonObject();
  } else if (type == AssistantMessage::kType) {
    if (!data.contains("message")) {
      auto source = take(data, "provenance");
      member_to_change(source, "kind") = "model";
      Json message = JsonObject{{"content", take(data, "content")}, {"source", std::move(source)}};
      data["message"] = std::move(message);
    }
    upgrade_message(data["message"], "assistant", seq);
  } else if (type == ToolResult::kType) {
    if (!data.contains("message")) {
      const auto id = take(data, "callId");
      const JsonObject block{{"type", ToolResultBlock::kType},
                             {"toolCallId", id},
                             {"content", take(data, "content")},
                             {"isError", take(data, "isError") == true}};
      data["message"] = JsonObject{{"content", JsonArray(1, block)},
                                   {"source", JsonObject{{"kind", "tool"}, {"callId", id}}}};
    }
    upgrade_message(data["message"], "user", seq);
  } else if (auto* reason = data.if_contains("reason");
             type == TurnEnd::kType && reason && reason->is_object()) {
    upgrade_end(reason->get_object());
  }
}

void DshConverter::upgrade_message(Json& message, const char* role, Seq seq) const {
  if (!message.is_object()) return;
  auto& members = message.get_object();
  members.emplace("id", formatted("legacy-message:{}:{}", id_, seq));
  members.emplace("role", role);
  members.emplace("source", JsonObject{{"kind", "user"}});
}

/// A text takes the place of each block that rein cannot send, and keeps it under "dsh".
void DshConverter::replace_unsupported(Json& blocks) {
  if (!blocks.is_array()) return;
  for (auto& block : blocks.get_array()) {
    const auto type = text_of(member(block, "type"));
    if (type == ToolResultBlock::kType) replace_unsupported(member_to_change(block, "content"));
    if (std::ranges::contains(kSharedBlocks, text_of(member(block, "type")))) continue;
    ++replaced_blocks_;
    block = JsonObject{
        {"type", TextBlock::kType},
        {"text", formatted("[The {} that was here could not be imported.]", abridged(type, 40))},
        {"dsh", block}};
  }
}

void DshConverter::renumber(const std::string& type, JsonObject& data) const {
  const auto [turn, step] = state_.progress().position();
  if (type == TurnStart::kType || type == TurnEnd::kType)
    data["turn"] = turn + (type == TurnStart::kType ? 1 : 0);
  if (!std::ranges::contains(kStepTypes, type)) return;
  data["turn"] = turn;
  data["step"] = step + (type == StepStart::kType ? 1 : 0);
}

Seq DshConverter::shifted(Seq source) const {
  return source < 0 ? source : source + std::prev(shifts_.upper_bound(source))->second;
}

void DshConverter::place(const Placement& placement, JsonObject& envelope) const {
  std::set<Seq> sources;
  for (const auto seq : placement.sources) sources.insert(shifted(seq));
  envelope["surfaceOp"] = "append";
  if (const auto& range = placement.replaces) {
    const auto start = shifted(range->start);
    const auto end = shifted(range->end);
    envelope["surfaceOp"] = JsonObject{{"op", "replace"}, {"start", start}, {"end", end}};
    // The range may now hold results that were inserted.
    const auto nodes = state_.surface().nodes();
    const auto first = std::ranges::find(nodes, start, &Surface::Node::seq);
    for (auto node = first; node != nodes.end() && node->seq != end; ++node)
      sources.insert(node->seq);
  }
  if (!sources.empty()) envelope["sourceEventSeqs"] = JsonArray(sources.begin(), sources.end());
}

std::vector<std::string> DshConverter::notes() const {
  std::vector<std::string> notes;
  if (hidden_messages_ > 0) {
    notes.push_back(formatted("The model will not see {} that a provider would refuse.",
                              counted(hidden_messages_, "message")));
  }
  if (replaced_blocks_ > 0) {
    notes.push_back(formatted("The model will see a note in the place of {}, such as an image.",
                              counted(replaced_blocks_, "attachment")));
  }
  return notes;
}

}  // namespace rein
