#include "frontends/tui/view/activity.hpp"

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "frontends/notices.hpp"
#include "frontends/tui/text/layout.hpp"
#include "session/code_events.hpp"

namespace rein::tui {
namespace {

using enum Entry::Kind;

constexpr std::size_t kLiveRows = 4;
constexpr std::size_t kLiveBytes = 8192;
constexpr std::size_t kThoughtBytes = 600;

}  // namespace

void Activity::end_thought() {
  if (const auto text = std::exchange(thought_, {}); !trimmed(text).empty())
    transcript_.add({thought, text});
}

void Activity::end_reply() {
  transcript_.end_stream();
  end_thought();
  call_bytes_ = 0;
}

void Activity::apply_chunk(const Chunk& chunk) {
  retry_at_.reset();
  if (const auto* text = std::get_if<TextDelta>(&chunk)) {
    if (!thought_.empty()) end_thought();
    transcript_.stream(text->text);
    label_ = "Writing";
  } else if (const auto* reasoning = std::get_if<ReasoningDelta>(&chunk)) {
    thought_ += reasoning->text;
    label_ = "Thinking";
  } else if (const auto* delta = std::get_if<ToolCallDelta>(&chunk)) {
    if (call_bytes_ == 0) end_reply();
    call_bytes_ += delta->arguments.size();
    label_ = "Preparing a call";
  } else if (std::holds_alternative<FinishChunk>(chunk)) {
    end_reply();
  }
}

void Activity::apply_result(const Message& result, const Json& meta) {
  const auto made =
      std::ranges::find(calls_, result.source.call_id, &decltype(calls_)::value_type::first);
  if (made == calls_.end()) return;
  add_result(made->second, result, meta);
  transcript_.add(std::move(made->second));
  calls_.erase(made);
  output_.clear();
  if (const auto path = text_of(member(meta, "changed")); !path.empty()) work.files.emplace(path);
}

void Activity::apply(const Event& event) {
  if (event.is_replacement()) return;
  if (const auto chunk = event.as<AssistantChunk>()) {
    apply_chunk(chunk->chunk);
  } else if (const auto said = event.as<UserMessage>()) {
    if (said->message->source.kind == "user" && echoed.erase(said->message->id) == 0)
      transcript_.add(prompt_entry(*said->message));
  } else if (event.type() == TurnStart::kType || event.type() == TurnEnd::kType) {
    end_reply();
    is_in_turn = event.type() == TurnStart::kType;
    label_ = "Working";
    calls_.clear();
    retry_at_.reset();
  } else if (event.type() == StepStart::kType) {
    ++work.steps;
    label_ = "Waiting for the model";
  } else if (const auto called = event.as<ToolCalled>()) {
    calls_.emplace_back(called->call_id, call_entry(called->name, called->arguments));
    label_ = "Running";
  } else if (const auto result = event.as<ToolResult>()) {
    apply_result(*result->message, result->meta);
  } else if (const auto inner = event.as<CodeCallStarted>()) {
    calls_.emplace_back(inner->call_id, call_entry("↳ " + inner->name, inner->arguments));
  } else if (const auto ended = event.as<CodeCallEnded>()) {
    apply_result(*result_message(ended->call_id, ended->content, !ended->error_code.empty()),
                 ended->meta);
  } else {
    if (const auto notice = notice_of(event))
      transcript_.add({notice->is_warning ? warning : note, notice->text});
    apply_to_run(event);
  }
}

void Activity::apply_to_run(const Event& event) {
  if (const auto retry = event.as<RetryScheduled>()) {
    retry_at_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(retry->delay_ms);
  } else if (const auto changed = event.as<FilesChanged>()) {
    work.files.insert_range(changed->paths);
  } else if (const auto jobs = event.as<JobsChanged>()) {
    jobs_ = jobs->running;
  } else if (const auto child = event.as<SubagentChanged>()) {
    subagents_.erase(child->state_key);
    if (child->status == "running") subagents_[child->state_key] = child->description;
  } else if (const auto pursuit = event.as<Pursuit>();
             pursuit && pursuit->phase == PursuitPhase::active) {
    work.has_receipt = true;
    if (std::exchange(round_, pursuit->round) != pursuit->round && round_ > 0)
      transcript_.add(
          {note, formatted("Round {} of at most {}", pursuit->round, pursuit->max_rounds)});
  } else if (const auto check = event.as<CheckStarted>()) {
    label_ = "Checking: " + abridged(check->name, kThoughtBytes);
  } else if (const auto verdict = event.as<ChecksJudged>()) {
    work.has_receipt |= is_in_turn;
    for (const auto& each : verdict->results) {
      transcript_.add({.kind = call,
                       .text = each.output,
                       .name = "check",
                       .subject = each.name,
                       .has_failed = !each.has_passed,
                       .shows_output = !each.has_passed});
    }
  }
}

void Activity::add_output(std::string_view bytes) {
  output_ = std::string(tail_of(output_.append(tail_of(bytes, kLiveBytes)), kLiveBytes));
}

std::string Activity::label() const {
  if (!preparation.activity.empty()) return preparation.activity;
  if (retry_at_) {
    const auto left =
        std::chrono::ceil<std::chrono::seconds>(*retry_at_ - std::chrono::steady_clock::now())
            .count();
    return left > 0 ? formatted("Retrying in {}s", left) : "Retrying";
  }
  return call_bytes_ > 1000
             ? formatted("{} ({})", label_, size_text(static_cast<std::int64_t>(call_bytes_)))
             : label_;
}

Lines Activity::live_lines(int width) const {
  Lines lines;
  for (const auto& [id, entry] : calls_ | std::views::take(kLiveRows))
    lines.push_back(call_line(entry, {"○ ", kAccent}, width));
  lines.append_range(output_lines(output_, kLiveRows, width));
  if (const auto end = trimmed(tail_of(thought_, kThoughtBytes)); !end.empty()) {
    const auto rows = wrapped_text(end.substr(end.rfind('\n') + 1),
                                   {.is_dim = true, .is_italic = true}, width - 2);
    lines.append_range(prefixed({rows.back()}, {"∴ ", kDim}, {""}));
  }
  if (preparation.total > 0) {
    auto& bar = lines.emplace_back(gauge_line(
        static_cast<float>(preparation.done) / static_cast<float>(preparation.total), width / 2));
    bar.emplace_back(
        formatted(" {} of {}", size_text(preparation.done), size_text(preparation.total)), kDim);
  }
  if (!lines.empty()) lines.emplace(lines.begin());
  return lines;
}

Lines Activity::background_lines(int width) const {
  Lines lines;
  const auto add = [&](const std::string& text) {
    lines.push_back(cut_to({{"  ↳ ", kAccent}, {text, kDim}}, width));
  };
  for (const auto& [id, description] : subagents_ | std::views::take(kLiveRows))
    add("subagent: " + abridged(description, kThoughtBytes));
  if (subagents_.size() > kLiveRows) add(formatted("and {} more", subagents_.size() - kLiveRows));
  if (!jobs_.empty())
    add(formatted("{} running: {} · /jobs", counted(jobs_.size(), "job"), joined(jobs_, ", ")));
  return lines;
}

}  // namespace rein::tui
