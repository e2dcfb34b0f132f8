#include "frontends/acp/updates.hpp"

#include <charconv>

#include "base/terminal_text.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "frontends/notices.hpp"
#include "session/code_events.hpp"
#include "session/model_events.hpp"
#include "session/run_events.hpp"
#include "session/view_events.hpp"

namespace rein::acp {
namespace {

constexpr std::size_t kMostLiveOutput = 8000;

const char* kind_of(std::string_view tool) {
  constexpr auto kKinds =
      std::to_array<std::pair<std::string_view, const char*>>({{"read", "read"},
                                                               {"read_image", "read"},
                                                               {"history_read", "read"},
                                                               {"skill", "read"},
                                                               {"write", "edit"},
                                                               {"edit", "edit"},
                                                               {"insert", "edit"},
                                                               {"glob", "search"},
                                                               {"grep", "search"},
                                                               {"tool_search", "search"},
                                                               {"history_search", "search"},
                                                               {"web_search", "search"},
                                                               {"bash", "execute"},
                                                               {"run_code", "execute"},
                                                               {"job_output", "execute"},
                                                               {"job_kill", "execute"},
                                                               {"web_fetch", "fetch"},
                                                               {"todo_write", "think"},
                                                               {"subagent", "think"},
                                                               {"subagent_fork", "think"},
                                                               {"workflow", "think"},
                                                               {"exit_plan_mode", "switch_mode"}});
  const auto* found =
      std::ranges::find(kKinds, tool, &std::pair<std::string_view, const char*>::first);
  return found == kKinds.end() ? "other" : found->second;
}

JsonObject diff_content(std::string_view path, Json before, Json after) {
  return {{"type", "diff"},
          {"path", path},
          {"oldText", std::move(before)},
          {"newText", std::move(after)}};
}

/// Puts each hunk of a unified diff into the call's content, and its first line into its locations.
void show_hunks(JsonObject& update, std::string_view path, std::string_view diff) {
  struct Hunk {
    std::uint32_t line = 0;
    bool is_new_file = false;
    std::array<std::string, 2> sides;
  };
  std::vector<Hunk> hunks;
  char last_mark = ' ';
  for (const auto line : split(diff, '\n')) {
    if (line.starts_with("@@")) {
      auto& hunk = hunks.emplace_back(1, line.starts_with("@@ -0,0 "));
      std::from_chars(line.begin() + line.find('+') + 1, line.end(), hunk.line);
    } else if (!hunks.empty() && !line.empty()) {
      const bool lacks_line_end = line.front() == '\\';
      if (!lacks_line_end) last_mark = line.front();
      for (const auto [side, other_mark] :
           std::views::zip(hunks.back().sides, std::array{'+', '-'})) {
        if (last_mark == other_mark) continue;
        if (lacks_line_end)
          side.resize(side.rfind('\n'));
        else
          side.append(line.substr(1)).push_back('\n');
      }
    }
  }
  JsonArray content;
  JsonArray locations;
  for (const auto& [line, is_new_file, sides] : hunks) {
    content.emplace_back(diff_content(path, is_new_file ? Json() : Json(sides[0]), Json(sides[1])));
    locations.emplace_back(JsonObject{{"path", path}, {"line", line}});
  }
  update["content"] = std::move(content);
  update["locations"] = std::move(locations);
}

JsonObject plan_of(const TodosWritten& written) {
  JsonArray entries;
  for (const auto& todo : written.todos)
    entries.emplace_back(JsonObject{
        {"content", todo.content}, {"priority", "medium"}, {"status", name_of(todo.status)}});
  return {{"entries", std::move(entries)}};
}

}  // namespace

JsonObject text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

JsonObject verbatim_content(std::string_view text, std::string_view language) {
  return {{"type", "content"}, {"content", text_block(fenced(inert(text), language))}};
}

Updates::Updates(Abilities abilities, const SessionStatus& status, Send send)
    : abilities_(abilities),
      cwd_(status.cwd),
      live_from_(status.next_seq),
      send_(std::move(send)),
      window_(status.context_window),
      usage_(status.usage) {}

void Updates::send_text(std::string_view kind, std::string_view text,
                        std::string_view message_id) const {
  JsonObject update{{"content", text_block(text)}};
  if (!message_id.empty()) update["messageId"] = message_id;
  if (!text.empty()) send_(kind, std::move(update));
}

void Updates::say(std::string_view text) const {
  send_text("agent_message_chunk", formatted("\n\n{}\n\n", fenced(trimmed(text))), "");
}

void Updates::warn(std::string_view text) const {
  if (abilities_.has_notices)
    send_("notice", {{"severity", "warning"}, {"title", text}});
  else
    say(text);
}

void Updates::apply_chunk(const Chunk& chunk, StepId step) const {
  const auto id = formatted("{}.{}.{}", step.turn, step.step, attempt_);
  if (const auto* text = std::get_if<TextDelta>(&chunk))
    send_text("agent_message_chunk", text->text, "reply-" + id);
  if (const auto* thought = std::get_if<ReasoningDelta>(&chunk))
    send_text("agent_thought_chunk", thought->text, "thought-" + id);
}

void Updates::apply_reply(const AssistantMessage& reply, bool is_history) const {
  const auto& message = *reply.message;
  if (is_history) {
    for (const auto* block : message.blocks<ReasoningBlock>())
      send_text("agent_thought_chunk", block->text, "thought-" + message.id);
    send_text("agent_message_chunk", message.text(), message.id);
    return;
  }
  if (!reply.usage || !window_) return;
  JsonObject update{{"used", reply.usage->total()}, {"size", *window_}};
  if (const auto cost = usage_.cost_usd())
    update["cost"] = JsonObject{{"amount", *cost}, {"currency", "USD"}};
  send_("usage_update", std::move(update));
}

void Updates::begin_call(const std::string& id, const std::string& name,
                         std::string_view arguments) {
  const auto input = parse_json(arguments).value_or(Json());
  const auto subject = inert_line(subject_of(input), kLongestTitle);
  JsonObject call{{"toolCallId", id},
                  {"name", name},
                  {"title", name == "bash" ? subject : std::string(trimmed(name + ' ' + subject))},
                  {"kind", kind_of(name)},
                  {"status", "in_progress"},
                  {"rawInput", input}};
  if (const auto given = text_of(member(input, "file_path")); !given.empty()) {
    const std::string path = (std::filesystem::path(cwd_) / given).lexically_normal();
    JsonObject location{{"path", path}};
    if (const auto line = from_json<std::uint32_t>(member(input, "offset")))
      location["line"] = *line;
    call["locations"] = JsonArray(1, location);
    const auto& after = member(input, name == "write" ? "content" : "new_string");
    const auto& before = member(input, "old_string");
    if (after.is_string())
      call["content"] =
          JsonArray(1, diff_content(path, before.is_string() ? before : Json(), after));
  }
  send_("tool_call", calls_.emplace_back(std::move(call)));
}

void Updates::end_call(const std::string& id, std::string_view text, bool has_failed,
                       const Json& meta) {
  const auto call = std::ranges::find(
      calls_, id, [](const JsonObject& each) { return text_of(each.at("toolCallId")); });
  if (call == calls_.end()) return;
  const bool is_bad_exit = integer_of(member(meta, "exitCode")).value_or(0) != 0;
  JsonObject update{{"toolCallId", id},
                    {"status", has_failed || is_bad_exit ? "failed" : "completed"},
                    {"rawOutput", text}};
  const auto diff = text_of(member(meta, "diff"));
  if (!diff.empty()) {
    show_hunks(update, (std::filesystem::path(cwd_) / text_of(member(meta, "changed"))).native(),
               diff);
  } else if (has_failed || !call->contains("content")) {
    update["content"] = JsonArray(1, verbatim_content(text));
  }
  calls_.erase(call);
  output_.clear();
  has_new_output_ = false;
  send_("tool_call_update", std::move(update));
}

void Updates::add_output(std::string_view bytes) {
  output_ = std::string(tail_of(output_.append(tail_of(bytes, kMostLiveOutput)), kMostLiveOutput));
  has_new_output_ = true;
}

void Updates::flush_output() {
  if (std::exchange(has_new_output_, false) && !calls_.empty())
    send_("tool_call_update", {{"toolCallId", calls_.back().at("toolCallId")},
                               {"content", JsonArray(1, verbatim_content(output_))}});
}

void Updates::apply(const Event& event) {
  if (event.is_replacement()) return;
  const bool is_old = is_history(event);
  if (const auto used = usage_in(event); used && !is_old) usage_ += *used;
  if (event.type() == AssistantChunk::kType) {
    if (const auto chunk = is_old ? nullptr : event.as<AssistantChunk>())
      apply_chunk(chunk->chunk, *chunk);
  } else if (const auto reply = event.as<AssistantMessage>()) {
    apply_reply(*reply, is_old);
  } else if (const auto said = event.as<UserMessage>()) {
    if (!is_old || said->message->source.kind != "user") return;
    auto text = said->message->text();
    for (const auto* image : said->message->blocks<ImageBlock>()) text += '\n' + image->caption();
    send_text("user_message_chunk", text, said->message->id);
  } else if (const auto called = event.as<ToolCalled>()) {
    begin_call(called->call_id, called->name, called->arguments);
  } else if (const auto result = event.as<ToolResult>()) {
    for (const auto* block : result->message->blocks<ToolResultBlock>())
      end_call(block->call_id, block->text(), block->is_error, result->meta);
  } else if (const auto inner = event.as<CodeCallStarted>()) {
    begin_call(inner->call_id, inner->name, inner->arguments);
  } else if (const auto ended = event.as<CodeCallEnded>()) {
    end_call(ended->call_id, ended->content, !ended->error_code.empty(), ended->meta);
  } else {
    apply_to_run(event);
  }
}

void Updates::apply_to_run(const Event& event) {
  if (event.type() == RetryScheduled::kType || event.type() == ReplyRefused::kType) ++attempt_;
  const auto view = event.as<ViewChanged>();
  if (const auto todos = event.as<TodosWritten>()) {
    send_("plan", plan_of(*todos));
  } else if (const auto context = event.as<RequestContext>()) {
    window_ = context->context_window;
  } else if (event.type() == TurnEnd::kType) {
    // A crash leaves the calls of a program without their ends.
    while (!calls_.empty())
      end_call(std::string(text_of(calls_.back().at("toolCallId"))), "It was cut short.", true, {});
  } else if (const auto verdict = event.as<ChecksJudged>()) {
    for (const auto& [index, check] : std::views::enumerate(verdict->results)) {
      send_("tool_call", {{"toolCallId", formatted("check-{}-{}", event.seq(), index)},
                          {"title", "Check: " + inert_line(check.name, kLongestTitle)},
                          {"kind", "execute"},
                          {"status", check.has_passed ? "completed" : "failed"},
                          {"content", JsonArray(1, verbatim_content(check.output))}});
    }
  } else if (view && view->kind == "compaction" && abilities_.has_compaction) {
    send_("compaction_update",
          {{"compactionId", std::to_string(event.seq())}, {"status", "completed"}});
  } else if (const auto notice = is_history(event) ? std::nullopt : notice_of(event)) {
    if (notice->is_warning) warn(notice->text);
    if (!notice->is_warning && abilities_.has_notices)
      send_("notice", {{"severity", "info"}, {"title", notice->text}});
  }
}

}  // namespace rein::acp
