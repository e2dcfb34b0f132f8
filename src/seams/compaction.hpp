// The events around a compaction.
#pragma once

#include <optional>
#include <string>

#include "seams/agents.hpp"

namespace rein {

struct Compacting {
  Agent& agent;
  /// Whether the user asked for it, and what the summary is then to dwell on.
  bool is_asked_for = false;
  std::string focus;
  Stop stop;
};
/// An error puts it off, unless the next request would then not fit.
inline constexpr Serial<const Compacting> kCompacting{"compaction/starting"};

struct Compacted : Compacting {
  /// Unset if messages were only shortened, and empty if some left with no summary.
  std::optional<std::string> summary;
};
/// After one that changed the view, and before the next request.
inline constexpr Serial<const Compacted> kCompacted{"compaction/done"};

}  // namespace rein
