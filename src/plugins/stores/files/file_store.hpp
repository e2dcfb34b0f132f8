#pragma once

#include <filesystem>
#include <memory>

#include "plugins/stores/files/log_format.hpp"

namespace rein {

/// Keeps each session in ROOT/PROJECT/ID/, where PROJECT stands for its working folder. With a log
/// to itself, a session never waits for another's write or suffers from another's damage.
std::unique_ptr<SessionStore> make_file_store(std::filesystem::path root, const LogFormat& format);

}  // namespace rein
