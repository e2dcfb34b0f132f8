#pragma once

#include <span>
#include <string>
#include <vector>

#include "session/event.hpp"

namespace rein::testing {

/// What is wrong with a finished log, or "". It works on the JSON and shares no code with the
/// session's own checks: every turn and step is closed, and every call has one result, in order.
std::string imbalance_of(std::span<const Event> events);

/// Why a strict provider would refuse the body of a request, or "".
std::string refusal_of(const std::string& body);

/// The types of the events, apart from chunks.
std::vector<std::string> types_of(std::span<const Event> events);

template <class T>
std::vector<T> all_of(std::span<const Event> events) {
  std::vector<T> found;
  for (const auto& event : events) {
    if (const auto data = event.as<T>()) found.push_back(*data);
  }
  return found;
}

/// The text of each tool result.
std::vector<std::string> results_of(std::span<const Event> events);

/// "role: text" for each message of a request's body, apart from the prompt and the environment.
std::vector<std::string> conversation_of(const std::string& body);

}  // namespace rein::testing
