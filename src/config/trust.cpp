#include "config/trust.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "config/document.hpp"
#include "config/layers.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

/// More than anybody would read before trusting them.
constexpr std::size_t kMostFilesInFolder = 200;

fs::path trust_mark(const ProjectFile& file, const fs::path& home) {
  return home / "projects" / folder_key(file.project) / "trusted" / file.file.filename();
}

fs::path folder_mark(const fs::path& folder, const fs::path& home) {
  return home / "projects" / folder_key(folder) / "folder-trusted";
}

Result<> add_content(const fs::path& path, std::vector<std::string>& parts) {
  if (parts.size() > kMostFilesInFolder) {
    return fail(kBadConfig,
                "{} is one of more than {} files there. Install so large a plugin with: rein "
                "plugin add",
                path.string(), kMostFilesInFolder);
  }
  std::error_code error;
  if (fs::is_symlink(path, error)) {
    return fail(kBadConfig,
                "{} is a link, so what it runs could change after you trust it. Put a copy there.",
                path.string());
  }
  if (fs::is_directory(path, error)) {
    for (const auto& entry : entries_of(path)) {
      if (auto added = add_content(entry, parts); !added) return added;
    }
    return {};
  }
  const auto bytes = fs::is_regular_file(path, error) ? read_file(path, kLargestDocument + 1) : "";
  if (!bytes || bytes->size() > kLargestDocument)
    return fail(kBadConfig, "{} cannot be read, or is over 1 MiB.", path.string());
  parts.push_back(formatted("==> {} ({}) <==\n{}", path.string(), counted(bytes->size(), "byte"),
                            is_utf8(*bytes) ? *bytes : "Not text. SHA-256: " + sha256(*bytes)));
  return {};
}

Result<std::string> text_of_folder(const fs::path& folder) {
  std::vector<std::string> parts;
  return add_content(folder, parts).transform([&] { return joined(parts, "\n"); });
}

}  // namespace

Result<std::vector<ProjectFile>> find_project_files(std::string_view name, const fs::path& folder,
                                                    const fs::path& home) {
  const auto type = name == kProjectPlugins ? fs::file_type::directory : fs::file_type::regular;
  std::vector<ProjectFile> files;
  fs::path project;
  for (const auto& part : folder) {
    project /= part;
    ProjectFile found{.project = project, .file = project / name};
    std::error_code error;
    if (fs::status(found.file, error).type() != type ||
        fs::equivalent(found.file.parent_path(), home, error))
      continue;
    auto text = type == fs::file_type::regular ? load_text(found.file) : text_of_folder(found.file);
    if (!text && name == kProjectPatch) return fail(text.error());
    if (text) {
      found.text = std::move(*text);
      found.is_trusted = read_file(trust_mark(found, home), kLargestDocument) == sha256(found.text);
    } else {
      found.problem = text.error().message;
    }
    files.push_back(std::move(found));
  }
  return files;
}

Result<std::vector<ProjectFile>> find_project_settings(const fs::path& folder,
                                                       const fs::path& home) {
  std::vector<ProjectFile> all;
  for (const auto name : {kProjectPatch, kProjectHooks, kProjectServers, kProjectPlugins}) {
    auto files = find_project_files(name, folder, home);
    if (!files) return files;
    all.append_range(*files);
  }
  return all;
}

Result<> trust(const ProjectFile& file, const fs::path& home) {
  return save_setting(trust_mark(file, home), sha256(file.text));
}

bool is_trusted_folder(const fs::path& folder, const fs::path& home) {
  std::error_code error;
  return fs::exists(folder_mark(folder, home), error);
}

Result<> trust_folder(const fs::path& folder, const fs::path& home) {
  return save_setting(folder_mark(folder, home), "");
}

}  // namespace rein
