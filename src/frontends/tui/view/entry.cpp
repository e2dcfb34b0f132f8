#include "frontends/tui/view/entry.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "frontends/notices.hpp"
#include "frontends/tui/text/diff.hpp"
#include "frontends/tui/text/markdown.hpp"
#include "seams/approvals.hpp"

namespace rein::tui {
namespace {

using enum Entry::Kind;

constexpr std::size_t kOutputRows = 4;
constexpr std::size_t kDiffRows = 40;
constexpr std::size_t kPromptRows = 20;
/// More than that many rows can hold.
constexpr std::size_t kFoldedBytes = 16'384;
constexpr std::size_t kLineBytes = 1024;

Line more_line(std::size_t count) {
  return {{formatted("… {} (Ctrl-O)", counted(count, "more line")), kDim}};
}

/// The first rows of what `draw` makes of `text`, and how many lines are left out.
template <class Draw>
Lines folded(std::string_view text, std::size_t rows, Detail detail, Draw draw) {
  if (detail == Detail::whole) return draw(text);
  const auto head = head_of(text, kFoldedBytes);
  auto lines = draw(head);
  if (lines.size() <= rows + 1 && head.size() == text.size()) return lines;
  rows = std::min(rows, lines.size());
  const auto left = lines.size() - rows + split(text.substr(head.size()), '\n').size();
  lines.resize(rows);
  lines.push_back(more_line(left));
  return lines;
}

Lines barred(Lines lines) { return prefixed(std::move(lines), {"  │ ", kDim}, {"  │ ", kDim}); }

Lines call_lines(const Entry& entry, int width, Detail detail) {
  const Span mark(entry.has_failed ? "✗ " : "✓ ", entry.has_failed ? kBad : kGood);
  Lines lines{call_line(entry, mark, width)};
  const bool is_cut =
      entry.subject.contains('\n') || std::ranges::contains(lines.front(), "…", &Span::text);
  if (detail == Detail::whole && is_cut)
    lines.append_range(prefixed(wrapped_text(entry.subject, {}, width - 4, Breaks::anywhere),
                                {"  $ ", kDim}, {"    "}));
  if (!entry.has_failed && !entry.diff.empty()) {
    const auto draw = [&](std::string_view text) { return diff_lines(text, width - 2); };
    lines.append_range(prefixed(folded(entry.diff, kDiffRows, detail, draw), {"  "}, {"  "}));
  } else if (detail == Detail::whole || (entry.has_failed && !entry.shows_output)) {
    const auto draw = [&](std::string_view text) { return wrapped_text(text, kDim, width - 4); };
    lines.append_range(barred(
        folded(entry.shows_output ? as_shown(entry.text) : entry.text, kOutputRows, detail, draw)));
  } else if (entry.shows_output) {
    const auto count = split(entry.text, '\n').size();
    if (count > kOutputRows + 1) lines.append_range(barred({more_line(count - kOutputRows)}));
    lines.append_range(
        output_lines(entry.text, kOutputRows + std::size_t{count == kOutputRows + 1}, width));
  }
  return lines;
}

Lines thought_lines(const Entry& entry, int width, Detail detail) {
  constexpr Style kThought{.is_dim = true, .is_italic = true};
  const auto text = trimmed(entry.text);
  auto lines =
      detail == Detail::whole
          ? wrapped_text(text, kThought, width - 2)
          : Lines{cut_to({{"Thought: ", kDim},
                          {head_of(text.substr(0, text.find('\n')), kLineBytes), kThought}},
                         width - 2)};
  return prefixed(std::move(lines), {"∴ ", kDim}, {"  "});
}

Lines receipt_lines(const Entry& entry, int width) {
  const auto end = entry.text.find('\n');
  const auto unfailed = entry.remark == "verified" ? kGood : kBold;
  auto lines = wrapped_text(entry.text.substr(0, end), entry.has_failed ? kBad : unfailed, width);
  lines.append_range(wrapped_text(entry.text.substr(end + 1), {}, width));
  return lines;
}

/// A line with two columns goes on under the second.
Lines hanging(std::string_view text, int width) {
  Lines lines;
  for (const auto line : split(text, '\n')) {
    const auto column = line.find_first_not_of(' ', line.find("  "));
    const auto hangs = width_of(Span(line).text()) > width && std::cmp_less(column, width / 2);
    const Span start(line.substr(0, hangs ? column : 0));
    const auto indent = width_of(start.text());
    lines.append_range(prefixed(wrapped({line.substr(hangs ? column : 0)}, width - indent), start,
                                {repeated(" ", indent)}));
  }
  return lines;
}

/// The size of the escape sequence that `text` starts with.
std::size_t sequence_size(std::string_view text) {
  if (!text.starts_with("\x1b]")) {
    const bool has_parameters = text.starts_with("\x1b[");
    return std::min(text.find_first_not_of(has_parameters ? "0123456789:;<=>? " : "()#% ",
                                           has_parameters ? 2 : 1),
                    text.size() - 1) +
           1;
  }
  const auto end = text.find_first_of("\a\x1b\n", 2);
  return end == std::string_view::npos ? text.size() : end + std::size_t{text[end] == '\a'};
}

}  // namespace

std::string as_shown(std::string_view output) {
  constexpr int kTabStop = 8;
  std::string text;
  std::size_t line_start = 0;
  for (auto at = output.find_first_of("\x1b\r\n\t"); at != std::string_view::npos;
       at = output.find_first_of("\x1b\r\n\t")) {
    text += output.substr(0, at);
    output.remove_prefix(at);
    const char control = output.front();
    output.remove_prefix(control == '\x1b' ? sequence_size(output) : 1);
    if (control == '\n') line_start = text.append("\n").size();
    if (control == '\r' && !output.empty() && output.find_first_of("\r\n") != 0)
      text.resize(line_start);
    if (control == '\t')
      text += repeated(
          " ",
          kTabStop - (width_of(tail_of(std::string_view(text).substr(line_start), kLineBytes)) %
                      kTabStop));
  }
  return text.append(output);
}

Line call_line(const Entry& call, const Span& mark, int width) {
  Line end;
  if (!call.has_failed && !call.diff.empty()) end = diff_counts(call.diff);
  if (!call.remark.empty()) end = {{call.remark, call.has_failed ? kBad : kDim}};
  if (!end.empty()) end.emplace(end.begin(), "  ");
  auto line = cut_to(
      {mark, {head_of(call.name, kLineBytes), kBold}, {" "}, {head_of(call.subject, kLineBytes)}},
      width - width_of(end));
  line.append_range(end);
  return line;
}

Lines output_lines(std::string_view text, std::size_t count, int width) {
  const auto all = split(text, '\n');
  Lines lines;
  for (const auto line : std::span(all).last(std::min(count, all.size())))
    lines.push_back(cut_to({{head_of(as_shown(line), kLineBytes), kDim}}, width - 4));
  return barred(std::move(lines));
}

Lines as_answer(Lines lines, bool is_start) {
  return prefixed(std::move(lines), {is_start ? "● " : "  "}, {"  "});
}

Lines lines_of(const Entry& entry, int width, Detail detail) {
  const auto marked = [&](std::string_view mark, Style mark_style, Style style) {
    return prefixed(wrapped_text(entry.text, style, width - 2), {mark, mark_style}, {"  "});
  };
  const auto as_typed = [&](std::string_view text) { return wrapped_text(text, kBold, width - 2); };
  switch (entry.kind) {
    case prompt:
      return prefixed(folded(entry.text, kPromptRows, detail, as_typed), {"› ", kStrong}, {"  "});
    case answer:
      return as_answer(markdown_lines(entry.text, width - 2), true);
    case thought:
      return thought_lines(entry, width, detail);
    case call:
      return call_lines(entry, width, detail);
    case patch:
      return prefixed(diff_lines(entry.text, width - 2), {"  "}, {"  "});
    case receipt:
      return receipt_lines(entry, width);
    case warning:
      return marked("! ", kCaution, {});
    case failure:
      return marked("✗ ", kBad, kBad);
    case note:
      return marked("· ", kDim, kDim);
    case output:
      break;
  }
  return prefixed(hanging(entry.text, width - 2), {"  "}, {"  "});
}

Entry call_entry(const std::string& name, std::string_view arguments) {
  const auto parsed = parse_json(arguments).value_or(Json());
  const auto subject = subject_of(parsed);
  Entry entry{.kind = call,
              .name = name,
              .subject = std::string(subject.empty() ? arguments : subject),
              .diff = change_in(parsed)};
  if (!text_of(member(parsed, "content")).empty()) entry.diff.insert(0, "@@ -0,0 +1 @@\n");
  entry.shows_output = member(parsed, "command").is_string() ||
                       member(parsed, "job_id").is_string() || member(parsed, "code").is_string();
  if (const auto folder = text_of(member(parsed, "workdir")); !folder.empty())
    entry.name += formatted(" in {}:", folder);
  if (member(parsed, "todos").is_array() || arguments == "{}") entry.subject.clear();
  return entry;
}

void add_result(Entry& call, const Message& result, const Json& meta) {
  for (const auto* block : result.blocks<ToolResultBlock>()) {
    call.text = block->text();
    call.has_failed = block->is_error;
  }
  if (call.has_failed) call.shows_output = false;
  if (const auto code = integer_of(member(meta, "exitCode")).value_or(0); code != 0) {
    call.has_failed = true;
    call.remark = formatted("exit {}", code);
  }
  if (member(meta, "diff").is_string()) call.diff = text_of(member(meta, "diff"));
}

Entry prompt_entry(const Message& message) {
  Entry entry{prompt, message.text()};
  for (const auto* image : message.blocks<ImageBlock>()) entry.text += '\n' + image->caption();
  return entry;
}

std::vector<Entry> entries_of(const std::vector<MessagePtr>& messages) {
  std::vector<Entry> entries;
  std::map<std::string, std::size_t> calls;
  for (const auto& message : messages) {
    if (message->source.kind == "user") entries.push_back(prompt_entry(*message));
    if (std::ranges::contains(message->source.labels, kSummaryLabel))
      entries.push_back(
          {note, "What came before has left the context. rein sessions show has all of it."});
    if (const auto made = calls.find(message->source.call_id); made != calls.end())
      add_result(entries[made->second], *message, {});
    if (message->role != Role::assistant) continue;
    for (const auto* block : message->blocks<ReasoningBlock>())
      entries.push_back({thought, block->text});
    if (auto text = message->text(); !trimmed(text).empty())
      entries.push_back({answer, std::move(text)});
    for (const auto* block : message->blocks<ToolCallBlock>()) {
      calls[block->id] = entries.size();
      entries.push_back(call_entry(block->name, block->arguments));
    }
  }
  return entries;
}

}  // namespace rein::tui
