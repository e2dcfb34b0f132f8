#pragma once

#include <string>

#include "model/request.hpp"

namespace rein {

/// The JSON of a chat completions request. The same request always gives the same bytes, and each
/// message is encoded only once, however often it is sent.
std::string request_body(const Request& request);

}  // namespace rein
