#include "model/reply.hpp"

namespace rein {

template <class T>
T& Reply::block_at(int index) {
  const auto [position, is_new] = positions_.try_emplace(index, blocks_.size());
  if (is_new) blocks_.emplace_back(T{});
  return std::get<T>(blocks_[position->second]);
}

void Reply::add(const Chunk& chunk) {
  if (const auto* text = std::get_if<TextDelta>(&chunk)) {
    block_at<TextBlock>(text->index).text += text->text;
  } else if (const auto* reasoning = std::get_if<ReasoningDelta>(&chunk)) {
    block_at<ReasoningBlock>(reasoning->index).text += reasoning->text;
  } else if (const auto* delta = std::get_if<ToolCallDelta>(&chunk)) {
    auto& call = block_at<ToolCallBlock>(delta->index);
    call.id = delta->id;
    call.name = delta->name;
    call.arguments += delta->arguments;
  } else if (const auto* usage = std::get_if<UsageChunk>(&chunk)) {
    usage_ = usage->usage;
  } else {
    finish_ = std::get<FinishChunk>(chunk).reason;
  }
}

std::vector<Block> Reply::take_blocks() {
  if (finish_.kind != FinishKind::stop && finish_.kind != FinishKind::tool_calls) {
    std::erase_if(blocks_,
                  [](auto& block) { return std::holds_alternative<ToolCallBlock>(block); });
  }
  return std::move(blocks_);
}

}  // namespace rein
