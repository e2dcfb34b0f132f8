#include <map>

#include "plugins/models/providers/messages.hpp"

namespace rein {
namespace {

class MessagesDecoder final : public ReplyDecoder {
 public:
  using ReplyDecoder::ReplyDecoder;

 protected:
  void take(const Json& event) override {
    const auto type = text_of(member(event, "type"));
    const auto index = integer_of(member(event, "index")).value_or(0);
    if (type == "content_block_delta") {
      add(parts_[index], member(event, "delta"));
    } else if (type == "content_block_start") {
      begin(parts_[index] = {}, member(event, "content_block"));
    } else if (type == "content_block_stop") {
      if (auto& part = parts_[index]; part.call && !part.whole_input.empty())
        add_to_call(*part.call, "", std::exchange(part.whole_input, {}));
    } else if (type == "message_start") {
      take_usage(member(member(event, "message"), "usage"));
    } else if (type == "message_delta") {
      take_usage(member(event, "usage"));
      set_finish_reason(text_of(member(member(event, "delta"), "stop_reason")));
    } else if (type == "message_stop") {
      close();
    }
  }

 private:
  /// The blocks that a content block has begun.
  struct Part {
    std::optional<int> text;
    std::optional<int> reasoning;
    std::optional<int> call;
    /// The arguments that a call started with, unless deltas have replaced them.
    std::string whole_input;
  };

  void begin(Part& part, const Json& block) {
    const auto type = text_of(member(block, "type"));
    if (type == "tool_use") {
      part.call = begin_call(text_of(member(block, "id")));
      add_to_call(*part.call, text_of(member(block, "name")), "");
      if (const auto& input = member(block, "input"); input.is_object())
        part.whole_input = json_text(input);
    } else if (type == "redacted_thinking") {
      add_reasoning(part.reasoning, "");
      native(part.reasoning.value())["data"] = member(block, "data");
    } else {
      add(part, block);
    }
  }

  /// A delta has the same fields as the block that it adds to.
  void add(Part& part, const Json& delta) {
    add_text(part.text, text_of(member(delta, "text")));
    if (const auto& thinking = member(delta, "thinking"); thinking.is_string())
      add_reasoning(part.reasoning, text_of(thinking));
    if (const auto piece = text_of(member(delta, "signature")); !piece.empty()) {
      add_reasoning(part.reasoning, "");
      native(part.reasoning.value()).emplace("signature", "").first->value().as_string() += piece;
    }
    if (const auto piece = text_of(member(delta, "partial_json")); part.call && !piece.empty()) {
      part.whole_input.clear();
      add_to_call(*part.call, "", piece);
    }
  }

  /// A later count replaces an earlier one.
  void take_usage(const Json& usage) {
    if (!usage.is_object()) return;
    const auto update = [&](std::int64_t& count, const char* name) {
      if (const auto& value = member(usage, name); !value.is_null()) count = count_of(value);
    };
    update(uncached_, "input_tokens");
    update(usage_so_far_.output_tokens, "output_tokens");
    update(usage_so_far_.cache_read_tokens, "cache_read_input_tokens");
    update(usage_so_far_.cache_write_tokens, "cache_creation_input_tokens");
    usage_so_far_.input_tokens = uncached_ + usage_so_far_.cache_write_tokens;
    set_usage(usage_so_far_);
  }

  std::map<std::int64_t, Part> parts_;
  std::int64_t uncached_ = 0;
  Usage usage_so_far_;
};

}  // namespace

std::unique_ptr<ReplyDecoder> messages_decoder(const Request& request) {
  return std::make_unique<MessagesDecoder>(request);
}

}  // namespace rein
