#pragma once

#include <map>
#include <string>

#include "base/text.hpp"
#include "seams/fs.hpp"

namespace rein::testing {

/// Files in a map. A folder exists if a file is under it.
class MemoryFs final : public Fs {
 public:
  Task<Result<FileStat>> stat(Actor /*actor*/, std::string path) override {
    path = std::filesystem::path(path).lexically_normal();
    if (files_.contains(path)) co_return FileStat{path, FileKind::file, files_[path].size()};
    const auto next = files_.lower_bound(path + '/');
    const bool is_folder = next != files_.end() && next->first.starts_with(path + '/');
    co_return FileStat{path, is_folder ? FileKind::folder : FileKind::absent};
  }

  Task<Result<FileSlice>> read(Actor /*actor*/, std::string path, std::uint64_t offset,
                               std::size_t size) override {
    if (!files_.contains(path)) co_return missing_file(path);
    const auto& bytes = files_[path];
    co_return FileSlice{bytes.substr(std::min(offset, bytes.size()), size), version_of(bytes)};
  }

  Task<Result<FileVersion>> write(Actor /*actor*/, std::string path, std::string bytes,
                                  WriteCondition condition) override {
    const auto current =
        files_.contains(path) ? std::optional(version_of(files_[path])) : std::nullopt;
    if ((condition.absent && current) || (condition.version && condition.version != current))
      co_return stale_file(path);
    co_return version_of(files_[path] = std::move(bytes));
  }

  Task<Result<std::string>> spill(Actor /*actor*/, std::string name, std::string bytes) override {
    files_["/spill/" + name] += bytes;
    co_return "/spill/" + name;
  }

 private:
  static FileVersion version_of(const std::string& bytes) {
    return std::to_string(std::hash<std::string>()(bytes));
  }

  std::map<std::string, std::string> files_;
};

}  // namespace rein::testing
