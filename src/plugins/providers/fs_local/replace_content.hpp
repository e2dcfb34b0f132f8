#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string_view>

#include "base/file.hpp"

namespace rein {

/// Gives a file new content and keeps all else about it. `file` is open for reading and writing,
/// and `path` has no symbolic link in it.
///
/// Where it can, it renames a finished copy into place, so a crash leaves the old content or the
/// new. Where a copy would not be the same file (hard links, an owner that we cannot give, a mount
/// point), it writes in place, and puts the old content back if that fails.
SystemResult<> replace_content(const std::filesystem::path& path, const File& file,
                               const struct stat& status, std::string_view bytes);

}  // namespace rein
