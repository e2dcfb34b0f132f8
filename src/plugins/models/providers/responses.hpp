// OpenAI's Responses API, with nothing stored on its side.
#pragma once

#include "plugins/models/providers/wire.hpp"

namespace rein {

Wire responses_wire();
/// A block's native part is its output item, without what the block itself holds.
std::unique_ptr<ReplyDecoder> responses_decoder(const Request& request);

}  // namespace rein
