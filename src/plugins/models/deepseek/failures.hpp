#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "io/http.hpp"
#include "model/chunk.hpp"

namespace rein {

/// Classifies what a provider said went wrong, keeping its own words. `status` is unset for an
/// error that came inside a successful response.
Failure provider_failure(std::optional<int> status, std::string_view body);

/// The wait that a response asks for, in milliseconds.
std::optional<std::int64_t> retry_after_ms(const HttpResponse& response);

}  // namespace rein
