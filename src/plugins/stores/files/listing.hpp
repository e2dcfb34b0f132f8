#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "plugins/stores/files/log_format.hpp"

namespace rein {

struct Listing {
  /// Each project's folder, with the ids in it between slashes.
  using IdsByProject = std::vector<std::pair<std::string, std::string>>;

  /// Newest first.
  std::vector<StoredSession> sessions;
  IdsByProject ids_by_project;
};

/// It blocks, and opens no log.
Result<Listing> list_sessions(const std::filesystem::path& root, const LogFormat& format,
                              const SessionFilter& filter);

}  // namespace rein
