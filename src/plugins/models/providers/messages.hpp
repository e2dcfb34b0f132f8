// Anthropic's Messages API.
#pragma once

#include "plugins/models/providers/wire.hpp"

namespace rein {

Wire messages_wire();
/// The native part of a reasoning block has its `signature`, or if it was redacted, its `data`.
std::unique_ptr<ReplyDecoder> messages_decoder(const Request& request);

}  // namespace rein
