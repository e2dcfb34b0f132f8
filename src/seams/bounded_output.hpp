#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "seams/fs.hpp"

namespace rein {

/// Takes output of any length in constant memory. What fits is kept as it is. Of more, the model
/// gets both ends and the path of a file with the rest.
class BoundedOutput {
 public:
  static constexpr std::uint64_t kMostSpilled = 64U << 20U;

  /// `name` is a word for the file's name.
  BoundedOutput(Fs& fs, Actor actor, std::string_view name, std::size_t max_bytes);

  Task<> add(std::string_view bytes);

  /// UTF-8 of at most `max_bytes`, and a line about what is missing if anything is. Call it once.
  Task<std::string> finish();

 private:
  Task<> spill();

  Fs& fs_;
  Actor actor_;
  std::string name_;
  std::size_t max_bytes_;
  std::uint64_t total_ = 0;
  std::string head_;
  std::string tail_;
  std::string unspilled_;
  Result<std::string> path_;
};

/// Bytes as the model can be shown them: NUL and what is not UTF-8 become U+FFFD.
std::string readable(std::string_view bytes);

}  // namespace rein
