#include "plugins/bridges/hooks/answer.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr int kBlocks = 2;
constexpr std::size_t kLongestComplaint = 1000;

bool can_block(HookEvent event) {
  using enum HookEvent;
  return !std::ranges::contains(
      std::array{session_start, subagent_start, post_compact, notification, session_end}, event);
}

class AnswerReader {
 public:
  explicit AnswerReader(const Hook& hook) : hook_(hook) {}

  HookAnswer read(const Result<HookOutput>& output) && {
    if (output) {
      read_output(*output);
    } else if (output.error().code != kAborted) {
      complain(output.error().message);
    }
    if (answer_.blocks() && !can_block(hook_.event) && !hook_.wakes_agent) {
      complain("objects, to an event that cannot be blocked. " + answer_.reason);
      answer_.decision = HookDecision::none;
    }
    // Only the user's own hook can speak for the user.
    if (answer_.decision == HookDecision::allow && !hook_.project.empty())
      answer_.decision = HookDecision::none;
    answer_.is_input_projects = !hook_.project.empty();
    return std::move(answer_);
  }

 private:
  void complain(std::string_view predicate) {
    answer_.notices.push_back(formatted("The {} hook `{}` {}", name_of(hook_.event), hook_.label(),
                                        abridged_by_words(trimmed(predicate), kLongestComplaint)));
  }

  void read_output(const HookOutput& output) {
    auto out = trimmed(output.out);
    if (out.starts_with(kByteOrderMark)) out.remove_prefix(kByteOrderMark.size());
    const auto json = out.starts_with('{') ? parse_json(out) : Json();
    const bool has_json = json && json->is_object();
    if (has_json) read_json(*json);
    if (output.code == kBlocks && hook_.event != HookEvent::permission_request) {
      answer_.decision = HookDecision::block;
      if (answer_.reason.empty()) answer_.reason = trimmed(output.err);
      if (answer_.reason.empty() && hook_.wakes_agent) answer_.reason = out;
    } else if (has_json) {
      return;
    } else if (output.code != 0) {
      complain(
          formatted("failed with exit code {}, and decides nothing. {}", output.code, output.err));
    } else if (hook_.event == HookEvent::session_start ||
               hook_.event == HookEvent::user_prompt_submit) {
      if (!out.empty()) answer_.contexts.emplace_back(out);
    } else if (!json) {
      complain(
          formatted("wrote what is not JSON ({}), and decides nothing.", json.error().message));
    }
  }

  void read_json(const Json& json) {
    if (member(json, "continue") == false) answer_.halt = text_of(member(json, "stopReason"));
    if (const auto message = text_of(member(json, "systemMessage")); !message.empty())
      answer_.notices.emplace_back(message);
    decide(json, "decision", "reason");

    const auto& specific = member(json, "hookSpecificOutput");
    if (const auto context = text_of(member(specific, "additionalContext")); !context.empty())
      answer_.contexts.emplace_back(context);
    for (const auto* key : {"permissionDecision", "additionalContext", "updatedInput"}) {
      if (!member(json, key).is_null())
        complain(
            formatted(R"(has "{}" outside "hookSpecificOutput", where it has no effect.)", key));
    }
    if (hook_.event == HookEvent::pre_tool_use) {
      decide(specific, "permissionDecision", "permissionDecisionReason");
      read_input(specific);
    } else if (hook_.event == HookEvent::permission_request) {
      const auto& decision = member(specific, "decision");
      decide(decision, "behavior", "message");
      read_input(decision);
      if (answer_.blocks() && member(decision, "interrupt") == true) answer_.halt = answer_.reason;
    } else if (hook_.event == HookEvent::post_tool_use) {
      answer_.output = member(specific, "updatedToolOutput");
      if (answer_.output.is_null()) answer_.output = member(specific, "updatedMCPToolOutput");
    }
  }

  void read_input(const Json& parent) {
    const auto& input = member(parent, "updatedInput");
    if (input.is_object()) answer_.input = input;
    if (!input.is_object() && !input.is_null())
      complain(R"(gave an "updatedInput" that is no object, so it has no effect.)");
  }

  void decide(const Json& parent, const char* key, const char* reason_key) {
    using enum HookDecision;
    // Nothing here can be put off until a later run, so "defer" asks.
    static const std::map<std::string, HookDecision> kWords{{"allow", allow}, {"approve", allow},
                                                            {"ask", ask},     {"defer", ask},
                                                            {"deny", block},  {"block", block}};
    const auto& word = member(parent, key);
    if (word.is_null()) return;
    const auto found = kWords.find(lowered(text_of(word)));
    if (found == kWords.end()) {
      complain(formatted("has \"{}\": {}, which is no decision.", key, json_text(word)));
      return;
    }
    answer_.add(
        {.decision = found->second, .reason = std::string(text_of(member(parent, reason_key)))});
  }

  const Hook& hook_;
  HookAnswer answer_;
};

}  // namespace

void HookAnswer::add(HookAnswer later) {
  if (later.decision > decision) reason.clear();
  if (later.decision >= decision && !later.reason.empty())
    reason += (reason.empty() ? "" : "\n") + later.reason;
  decision = std::max(decision, later.decision);
  if (later.halt) halt = std::move(later.halt);
  contexts.append_range(later.contexts);
  notices.append_range(later.notices);
  if (!later.output.is_null()) output = std::move(later.output);
  if (later.input.is_null()) return;
  input = std::move(later.input);
  is_input_projects = later.is_input_projects;
}

void HookAnswer::each_text(const std::function<void(std::string&)>& change) {
  change(reason);
  if (halt) change(*halt);
  std::ranges::for_each(contexts, change);
  std::ranges::for_each(notices, change);
}

HookAnswer answer_of(const Hook& hook, const Result<HookOutput>& output) {
  return AnswerReader(hook).read(output);
}

}  // namespace rein
