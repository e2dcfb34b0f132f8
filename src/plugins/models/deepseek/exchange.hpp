#pragma once

#include "base/duration.hpp"
#include "io/http.hpp"
#include "seams/llm.hpp"

namespace rein {

/// Sends one request and streams its reply to `sink`. `idle_timeout` is the longest silence.
Task<Finish> exchange(Http& http, HttpRequest request, Duration idle_timeout, const ChunkSink& sink,
                      Stop stop);

}  // namespace rein
