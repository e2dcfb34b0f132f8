#pragma once

#include "base/duration.hpp"
#include "io/http.hpp"
#include "plugins/models/providers/reply_decoder.hpp"
#include "seams/llm.hpp"

namespace rein {

/// Sends one request and streams its reply to `sink`. `idle_timeout` is the longest silence.
Task<Finish> exchange(Http& http, HttpRequest request, Duration idle_timeout, ReplyDecoder& decoder,
                      const ChunkSink& sink, Stop stop);

}  // namespace rein
