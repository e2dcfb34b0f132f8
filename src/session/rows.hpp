// Events as stored. A row is one event's envelope, or a run of deltas packed into one object.
#pragma once

#include <span>
#include <vector>

#include "session/event.hpp"

namespace rein {

/// Takes the first row off `events`, which must not be empty.
Json take_row(std::span<const Event>& events);

/// Adds a row's events to `events`.
Result<> unpack_row(Json row, std::vector<Event>& events);

}  // namespace rein
