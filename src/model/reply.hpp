#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/chunk.hpp"
#include "model/message.hpp"

namespace rein {

/// Puts a stream of chunks together.
class Reply {
 public:
  void add(const Chunk& chunk);

  const Finish& finish() const { return finish_; }
  const std::optional<Usage>& usage() const { return usage_; }

  /// The blocks in the order in which they began. Calls are left out unless the model ended the
  /// reply itself, since one that was cut short must neither run nor be sent back.
  std::vector<Block> take_blocks();

 private:
  template <class T>
  T& block_at(int index);

  std::vector<Block> blocks_;
  std::map<int, std::size_t> positions_;
  std::optional<Usage> usage_;
  Finish finish_{.kind = FinishKind::aborted};
};

}  // namespace rein
