// The part of a project's patch that applies before the user has trusted it.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "config/document.hpp"

namespace rein {

struct Restrictions {
  Document patch;
  /// Whether anything was left out.
  bool has_more = false;
};

/// What of `patch` can only take rights away from `rows`: deny and ask rules, the read-only mode,
/// hidden and read-only paths, lower limits, and disabled tools.
Restrictions restrictions_of(const Document& patch, std::span<const Row> rows);

}  // namespace rein
