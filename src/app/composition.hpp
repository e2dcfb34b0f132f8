#pragma once

#include <filesystem>
#include <vector>

#include "app/command_line.hpp"
#include "base/row.hpp"

namespace rein {

/// The rows for this command in that folder, with variables not yet filled in.
Result<std::vector<Row>> rows_for(const Invocation& invocation,
                                  const std::filesystem::path& folder);

/// The rows that provide those services, and those that they need in turn.
std::vector<Row> rows_providing(std::vector<std::string_view> services, std::span<const Row> rows,
                                std::span<const Plugin> catalog);

}  // namespace rein
