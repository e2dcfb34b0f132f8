// Passing descriptors over a Unix socket.
#pragma once

#include "base/file.hpp"

namespace rein {

SystemResult<> send_descriptor(int socket, int descriptor);
/// Does not wait. Not open if none has come.
File receive_descriptor(int socket);

}  // namespace rein
