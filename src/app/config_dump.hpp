#pragma once

#include <span>
#include <string>

#include "base/row.hpp"
#include "kernel/plugin.hpp"

namespace rein {

/// The rows as YAML, with every setting and, in a comment, where it came from. Variables are shown
/// as they were written, so the text holds no secret from the environment.
std::string dump_rows(std::span<const Row> rows, std::span<const Plugin> catalog);

}  // namespace rein
