// Closing what a crash left open.
#pragma once

#include <cstdint>
#include <vector>

#include "session/state.hpp"

namespace rein {

inline constexpr std::string_view kNotStarted = "TOOL_NOT_STARTED";
inline constexpr std::string_view kOutcomeUnknown = "TOOL_OUTCOME_UNKNOWN";

/// Whether events may be missing from the end of a log. If so, a call with no record of its start
/// may still have run.
enum class Tail : std::uint8_t { whole, cut };

/// A result for each call that has none, and the end of the open step. No call is run again.
std::vector<Event> step_closing(const SessionState& state, std::int64_t time, Tail tail);
/// Those, then the input that was claimed for a step that never began, then the end of the turn.
std::vector<Event> turn_closing(const SessionState& state, std::int64_t time, Tail tail);

}  // namespace rein
