// A log as people read it. Everything that shows or searches a conversation starts from here.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "session/event.hpp"

namespace rein {

struct Passage {
  enum class Kind : std::uint8_t {
    turn,
    prompt,
    /// What rein itself told the model.
    context,
    reasoning,
    answer,
    call,
    result,
    failure,
    /// What the model was not told, such as why a turn ended.
    note,
  };

  Kind kind;
  /// A few words to put above it. Like `text`, it may hold anything that a model wrote.
  std::string heading;
  std::string text;
};
constexpr auto names_of(Passage::Kind /*unused*/) {
  return std::array{"turn", "prompt", "context", "reasoning", "answer",
                    "call", "result", "failure", "note"};
}

std::vector<Passage> passages_of(const Event& event);

}  // namespace rein
