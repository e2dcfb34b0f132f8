#include "plugins/models/deepseek/reply_decoder.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/ids.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "plugins/models/deepseek/failures.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostCalls = 1000;
constexpr std::size_t kLongestName = 128;
constexpr std::int64_t kMostTokens = 1'000'000'000'000;

std::int64_t count_of(const Json& value) {
  return std::clamp<std::int64_t>(integer_of(value).value_or(0), 0, kMostTokens);
}

Usage usage_of(const Json& usage) {
  const auto prompt = count_of(member(usage, "prompt_tokens"));
  const auto cached = std::min(
      prompt, std::max(count_of(member(usage, "prompt_cache_hit_tokens")),
                       count_of(member(member(usage, "prompt_tokens_details"), "cached_tokens"))));
  return {.input_tokens = prompt - cached,
          .output_tokens = count_of(member(usage, "completion_tokens")),
          .cache_read_tokens = cached,
          .reasoning_tokens =
              count_of(member(member(usage, "completion_tokens_details"), "reasoning_tokens"))};
}

Finish failed(const char* code, std::string message) {
  return Finish::failed({code, std::move(message)});
}

}  // namespace

int ReplyDecoder::index_of(std::optional<int>& block) {
  if (!block) block = blocks_++;
  return *block;
}

void ReplyDecoder::decode(std::string_view data, std::vector<Chunk>& out) {
  data = trimmed(data);
  done_ = done_ || data == "[DONE]";
  if (is_over() || data.empty()) return;

  // An event is parsed and dropped, so it lives on the stack.
  std::array<unsigned char, 4096> storage;
  boost::json::monotonic_resource arena(storage.data(), storage.size());
  boost::system::error_code error;
  parser_.reset(&arena);
  parser_.write(data, error);
  const auto event = error ? Json() : parser_.release();
  parser_.reset();
  if (!event.is_object()) {
    failure_ = {"MALFORMED_RESPONSE", "The provider sent an event that is not a JSON object: " +
                                          abridged_by_words(data, 200)};
    return;
  }

  if (const auto& usage = member(event, "usage"); usage.is_object()) usage_ = usage_of(usage);
  if (!member(event, "error").is_null()) failure_ = provider_failure(std::nullopt, data);
  const auto* choices = member(event, "choices").if_array();
  if (failure_ || !choices || choices->empty()) return;

  const auto& delta = member(choices->front(), "delta");
  if (const auto text = text_of(member(delta, "reasoning_content")); !text.empty()) {
    out.emplace_back(ReasoningDelta{index_of(reasoning_block_), std::string(text)});
  }
  if (const auto text = text_of(member(delta, "content")); !text.empty()) {
    has_text_ = has_text_ || !trimmed(text).empty();
    out.emplace_back(TextDelta{index_of(text_block_), std::string(text)});
  }
  if (const auto* calls = member(delta, "tool_calls").if_array()) {
    for (const auto& call : *calls) {
      if (!failure_) decode_call(call, out);
    }
  }
  if (const auto reason = text_of(member(choices->front(), "finish_reason")); !reason.empty()) {
    finish_reason_ = reason;
  }
}

ReplyDecoder::Call& ReplyDecoder::call_for(std::optional<std::int64_t> wire_index,
                                           std::string_view wire_id, bool is_named) {
  // A delta continues the latest call with its index, unless it has another id. With neither an
  // index nor an id, only a name shows that a new call begins.
  for (auto& call : std::views::reverse(calls_)) {
    if (wire_index && call.wire_index != wire_index) continue;
    if (!wire_id.empty() && call.wire_id != wire_id) {
      if (wire_index && call.wire_id.empty()) return call;
      continue;
    }
    if (!wire_index && wire_id.empty() && is_named) break;
    return call;
  }
  auto id = valid_utf8(std::string(wire_id));
  const bool is_taken =
      std::ranges::any_of(calls_, [&](auto& call) { return call.identity.id == id; });
  if (id.empty() || is_taken) id = "call_" + random_id();
  return calls_.emplace_back(wire_index, std::string(wire_id),
                             ToolCallDelta{blocks_++, std::move(id)});
}

void ReplyDecoder::decode_call(const Json& delta, std::vector<Chunk>& out) {
  const auto& function = member(delta, "function");
  const auto name = head_of(text_of(member(function, "name")), kLongestName);
  const auto id = head_of(text_of(member(delta, "id")), kLongestName);
  auto& call = call_for(integer_of(member(delta, "index")), id, !name.empty());
  if (call.identity.name.empty()) call.identity.name = name;
  auto chunk = call.identity;
  const auto& arguments = member(function, "arguments");
  chunk.arguments = arguments.is_object() ? json_text(arguments) : text_of(arguments);
  out.emplace_back(std::move(chunk));
  if (calls_.size() > kMostCalls) {
    failure_ = {"MALFORMED_RESPONSE", formatted("The reply has over {} tool calls.", kMostCalls)};
  }
}

Finish ReplyDecoder::finish(std::vector<Chunk>& out) {
  if (usage_) out.emplace_back(UsageChunk{*usage_});
  if (failure_) return Finish::failed(*failure_);
  if (finish_reason_ == "length") return {FinishKind::max_tokens};
  if (done_ && finish_reason_.empty()) finish_reason_ = "stop";
  if (finish_reason_.empty()) return failed("TRANSPORT", "The reply broke off before its end.");
  if (finish_reason_ == "content_filter") {
    return failed("CONTENT_FILTER",
                  "The provider's content filter stopped the reply. Reword the task.");
  }
  if (finish_reason_ != "stop" && finish_reason_ != "tool_calls") {
    const bool may_pass =
        finish_reason_ == "insufficient_system_resource" || finish_reason_ == "aborted";
    return failed(may_pass ? "SERVER" : "UNKNOWN_FINISH",
                  formatted("The provider ended the reply with \"{}\".",
                            abridged(finish_reason_, kLongestName)));
  }
  if (std::ranges::any_of(calls_, [](const Call& call) { return call.identity.name.empty(); })) {
    return failed("EMPTY_RESPONSE", "The model made a tool call with no name.");
  }
  if (!calls_.empty()) return {FinishKind::tool_calls};
  if (!has_text_)
    return failed("EMPTY_RESPONSE", "The model gave neither an answer nor a tool call.");
  return {FinishKind::stop};
}

}  // namespace rein
