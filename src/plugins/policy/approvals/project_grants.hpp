#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "seams/approvals.hpp"

namespace rein {

/// The file of grants for each project. It is read each time, so a revocation holds at once in a
/// run that is under way.
class ProjectGrants {
 public:
  explicit ProjectGrants(std::filesystem::path root) : root_(std::move(root)) {}

  Result<std::vector<Grant>> of(const std::string& project);
  /// Reads, changes and writes under a lock, so that two processes lose nothing of each other's.
  Result<> change(const std::string& project,
                  const std::function<Result<>(std::vector<Grant>&)>& edit);

 private:
  const std::filesystem::path& file_of(const std::string& project);

  std::filesystem::path root_;
  std::map<std::string, std::filesystem::path> files_;
};

}  // namespace rein
