#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "model/chunk.hpp"

namespace rein {

/// Turns the events of a chat completions stream into chunks. Whatever the provider sends, the
/// calls that come out have a name and distinct ids, so the history can always be sent back.
class ReplyDecoder {
 public:
  /// Takes the data of one event.
  void decode(std::string_view data, std::vector<Chunk>& out);

  /// Whether the stream has said its last word: the end marker, or an error.
  bool is_over() const { return done_ || failure_; }
  bool has_finish_reason() const { return !finish_reason_.empty(); }

  /// Adds what was held back until the end, and says how the reply ended.
  Finish finish(std::vector<Chunk>& out);

 private:
  struct Call {
    std::optional<std::int64_t> wire_index;
    std::string wire_id;
    ToolCallDelta identity;
  };

  void decode_call(const Json& delta, std::vector<Chunk>& out);
  Call& call_for(std::optional<std::int64_t> wire_index, std::string_view wire_id, bool is_named);
  int index_of(std::optional<int>& block);

  boost::json::parser parser_{
      {}, {.max_depth = kMaxJsonDepth, .allow_invalid_utf8 = true, .allow_invalid_utf16 = true}};
  int blocks_ = 0;
  std::optional<int> reasoning_block_;
  std::optional<int> text_block_;
  bool has_text_ = false;
  std::vector<Call> calls_;
  std::optional<Usage> usage_;
  std::string finish_reason_;
  std::optional<Failure> failure_;
  bool done_ = false;
};

}  // namespace rein
