#pragma once

#include <filesystem>
#include <vector>

#include <map>
#include <set>
#include "app/command_line.hpp"
#include "base/row.hpp"
#include "seams/reloading.hpp"

namespace rein {

struct ProjectFile;

/// Reads the settings of a command in a folder, any number of times.
class Settings {
 public:
  Settings(const Invocation& invocation, std::filesystem::path folder)
      : invocation_(invocation), folder_(std::move(folder)) {}

  Result<Composition> compose();

 private:
  Result<std::vector<Document>> user_layers(const std::filesystem::path& home) const;
  Result<> note_trust(const ProjectFile& file);
  Result<> add_plugins(std::vector<Document>& layers, const std::filesystem::path& home);
  Result<> add_patches(std::vector<Document>& layers, const std::filesystem::path& home);
  Result<> add_flags(std::vector<Document>& layers);
  bool is_demo() const { return std::string_view(invocation_.command.name) == "demo"; }
  bool is_safe() const { return invocation_.arguments.has(kSafeMode); }

  const Invocation& invocation_;
  std::filesystem::path folder_;
  std::vector<std::string> warnings_;

  /// A project's patches and folders of plugins that have been in use.
  std::set<std::string> trusted_;
};

/// The rows that provide those services, and those that they need in turn.
std::vector<Row> rows_providing(std::vector<std::string_view> services, std::span<const Row> rows,
                                std::span<const Plugin> catalog);

}  // namespace rein
