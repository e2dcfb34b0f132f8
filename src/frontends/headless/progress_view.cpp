#include "frontends/headless/progress_view.hpp"

#include <array>

#include "base/terminal_text.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "frontends/notices.hpp"
#include "session/code_events.hpp"
#include "session/usage_text.hpp"

namespace rein {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kWaiting = "Retrying";
constexpr std::string_view kPlain;
constexpr std::string_view kBold = "\x1b[1m";
constexpr std::string_view kDim = "\x1b[2m";
constexpr std::string_view kRed = "\x1b[31m";
constexpr std::string_view kGreen = "\x1b[32m";
constexpr std::string_view kYellow = "\x1b[33m";
constexpr std::string_view kReset = "\x1b[0m";
constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr std::array kSpinner{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};

constexpr std::size_t kLongestLine = 160;
constexpr std::size_t kLongestWarning = 400;
constexpr std::size_t kMostLines = 4;
constexpr std::size_t kGlimpse = 56;

}  // namespace

void ProgressView::add_line(std::string_view text, std::string_view colour) {
  const bool painted = style_.colour && !colour.empty();
  finished_ += formatted("{}{}{}\n", painted ? colour : kPlain, text, painted ? kReset : kPlain);
}

void ProgressView::warn(std::string_view text) {
  add_line("! " + inert_line(text, kLongestWarning), kYellow);
}

void ProgressView::add_lines(std::string_view text, std::string_view prefix,
                             std::string_view colour, bool from_end) {
  const auto lines = split(text, '\n');
  const auto shown = std::min(lines.size(), kMostLines);
  const auto note_hidden = [&] {
    add_line(formatted("    … {} more", lines.size() - shown), kDim);
  };
  if (from_end && shown < lines.size()) note_hidden();
  for (const auto line : std::span(lines).subspan(from_end ? lines.size() - shown : 0, shown)) {
    add_line(
        formatted("  {} {}", prefix,
                  inert(abridged(line.substr(0, line.find_last_not_of('\r') + 1), kLongestLine))),
        colour);
  }
  if (!from_end && shown < lines.size()) note_hidden();
}

void ProgressView::set_activity(std::string_view activity) {
  if (activity_ == activity) return;
  activity_ = activity;
  glimpse_.clear();
}

void ProgressView::show_chunk(const Chunk& chunk) {
  const auto stream = [this](std::string_view activity, std::string_view text) {
    set_activity(activity);
    show_output(text);
  };
  if (const auto* text = std::get_if<TextDelta>(&chunk)) stream("Writing", text->text);
  if (const auto* thought = std::get_if<ReasoningDelta>(&chunk)) stream("Thinking", thought->text);
  if (const auto* call = std::get_if<ToolCallDelta>(&chunk))
    stream("Preparing a call", call->arguments);
}

void ProgressView::show_call(const ToolCalled& call) {
  const auto arguments = parse_json(call.arguments).value_or(Json());
  const auto name = inert_line(call.name, kLongestLine);
  add_line(formatted("• {} {}", name, inert_line(subject_of(arguments), kLongestLine)), kBold);
  set_activity("Running " + name);
  if (!style_.live) return;
  add_lines(text_of(member(arguments, "old_string")), "-", kRed, false);
  add_lines(text_of(member(arguments, "new_string")), "+", kGreen, false);
}

void ProgressView::show_result(const ToolResult& result) {
  const bool is_command = !member(result.meta, "exitCode").is_null();
  if (!result.error && !(style_.live && is_command)) return;
  for (const auto* block : result.message->blocks<ToolResultBlock>()) {
    add_lines(block->text(), "│", result.error ? kYellow : kDim, is_command);
  }
}

void ProgressView::show(const Event& event) {
  if (event.is_replacement()) return;
  if (const auto chunk = event.as<AssistantChunk>()) {
    if (style_.live) show_chunk(chunk->chunk);
  } else if (event.type() == StepStart::kType) {
    set_activity("Waiting for the model");
  } else if (const auto reply = event.as<AssistantMessage>()) {
    // A reply with no calls is the answer, which goes to stdout.
    const auto text = inert(trimmed(reply->message->text()));
    if (style_.live && !text.empty() && !reply->message->blocks<ToolCallBlock>().empty())
      add_line(text, kPlain);
    if (style_.live && reply->usage)
      add_line(formatted("Step {} · {}", reply->step, usage_text(*reply->usage)), kDim);
  } else if (const auto call = event.as<ToolCalled>()) {
    show_call(*call);
  } else if (const auto result = event.as<ToolResult>()) {
    show_result(*result);
  } else if (const auto inner = event.as<CodeCallStarted>()) {
    show_call({{}, inner->call_id, "↳ " + inner->name, inner->arguments});
  } else {
    show_notice(event);
  }
}

void ProgressView::show_notice(const Event& event) {
  if (const auto retry = event.as<RetryScheduled>()) {
    set_activity(kWaiting);
    retry_at_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(retry->delay_ms);
  }
  const auto notice = notice_of(event);
  if (!notice) {
    show_long_run(event);
  } else if (notice->is_warning) {
    warn(notice->text);
  } else {
    add_line("* " + inert_line(notice->text, kLongestWarning), kDim);
  }
}

void ProgressView::show_long_run(const Event& event) {
  if (const auto pursuit = event.as<Pursuit>()) {
    if (pursuit->phase == PursuitPhase::active &&
        std::exchange(round_, pursuit->round) != pursuit->round)
      add_line(formatted("Round {} of at most {}", pursuit->round, pursuit->max_rounds), kBold);
  } else if (const auto check = event.as<CheckStarted>()) {
    add_line("• check " + inert_line(check->name, kLongestLine), kBold);
    set_activity("Checking");
  } else if (const auto verdict = event.as<ChecksJudged>()) {
    for (const auto& each : verdict->results) {
      if (each.has_passed) continue;
      warn("A check failed: " + each.name);
      add_lines(each.output, "│", kYellow, true);
    }
  } else if (event.type() == ChildStep::kType) {
    set_activity("A subagent is working");
  }
}

std::string ProgressView::draw() {
  auto lines = std::exchange(finished_, {});
  if (!style_.live) return lines;
  const auto now = std::chrono::steady_clock::now();
  const auto elapsed = now - began_;
  if (activity_ == kWaiting) {
    const auto left = std::chrono::ceil<std::chrono::seconds>(retry_at_ - now).count();
    glimpse_ = left > 0 ? formatted("in {}s", left) : "";
  }
  const auto* spinner = kSpinner.at(static_cast<std::size_t>(elapsed / 100ms) % kSpinner.size());
  return formatted(
      "{}{}{}", kEraseLine, lines,
      live_line(formatted("{} {} ({}s) {}{}{}", spinner, activity_, elapsed / 1s,
                          style_.colour ? kDim : kPlain, inert_line(glimpse_, kGlimpse),
                          style_.colour ? kReset : kPlain)));
}

void ProgressView::show_output(std::string_view bytes) {
  glimpse_ = std::string(tail_of(glimpse_.append(tail_of(bytes, kGlimpse)), kGlimpse));
}

std::string ProgressView::draw_still() {
  return std::string(style_.live ? kEraseLine : kPlain) + std::exchange(finished_, {});
}

}  // namespace rein
