// A log file: one frame with the header line, then one frame of whole lines for each batch.
#pragma once

#include <filesystem>
#include <memory>

#include "session/store.hpp"

namespace rein {

/// The file appears, with its first batch, at the first write. It stays locked until the writer
/// goes.
std::unique_ptr<LogWriter> create_log_file(std::filesystem::path path, SessionHeader header);

/// Blocks while it reads the header. The reader stops before a last frame that is incomplete.
Result<std::unique_ptr<LogReader>> open_log_file(const std::filesystem::path& path);

}  // namespace rein
