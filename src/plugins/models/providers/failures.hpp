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

/// The same for a response that is not a success, with what its headers say of trying again.
Failure response_failure(const HttpResponse& response, std::string_view body);

/// The JSON of an error's body, out of the array that Gemini puts it in. Null if it is not JSON.
Json report_in(std::string_view body);

}  // namespace rein
