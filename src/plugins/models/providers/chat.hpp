// Chat completions, as DeepSeek and the servers that are compatible with OpenAI speak it.
#pragma once

#include "plugins/models/providers/wire.hpp"

namespace rein {

Wire chat_wire();
std::unique_ptr<ReplyDecoder> chat_decoder(const Request& request);

}  // namespace rein
