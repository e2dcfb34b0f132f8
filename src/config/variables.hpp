#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/row.hpp"

namespace rein {

using VariableLookup = std::function<std::optional<std::string>(const std::string&)>;

/// Fills in `${env:NAME}` and `${env:NAME:-default}` in the settings of the enabled rows. What is
/// filled in is not looked at again, and `$${env:` stands for `${env:` itself.
Result<std::vector<Row>> with_variables(std::vector<Row> rows, const VariableLookup& lookup);

}  // namespace rein
