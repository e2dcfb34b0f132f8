#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "plugins/bridges/hooks/hooks_file.hpp"

namespace rein {

/// The hooks of the user and of the projects around one folder, as they were last read.
class HookSources {
 public:
  /// Reads the files again, and blocks. One that has gone bad keeps the hooks that it had. The
  /// error is that of one that never had any, since to go on would be to go without its guards.
  Result<> refresh(const std::filesystem::path& home, const std::string& folder);
  /// The warnings that have not been taken before.
  std::vector<std::string> take_news();

  /// The user's come last, and so have the last word.
  const HookList& hooks() const { return hooks_; }
  std::string listing(bool are_projects_confined) const;

 private:
  struct Source {
    std::string path;
    bool is_projects = false;
    std::optional<HooksFile> last_good;
    /// What `last_good` was read from.
    std::string bytes;
    /// Why the file as it is now is not in force, if it is not.
    std::string problem;

    Result<> take(const Result<std::string>& now, const std::string& project);
    std::vector<std::string> warnings() const;
  };

  Source earlier(const std::string& path) const;
  Result<> add_projects(const std::filesystem::path& home, const std::string& folder,
                        std::vector<Source>& found) const;
  void gather_hooks();

  std::vector<Source> sources_;
  HookList hooks_;
  std::set<std::string> told_;
};

}  // namespace rein
