// Blocking file calls. On the loop thread, use them through `offload`.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <expected>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace rein {

/// A value, or the `errno` of the call that failed. The caller knows how to word it.
template <class T = void>
using SystemResult = std::expected<T, int>;

/// Owns a file descriptor.
class File {
 public:
  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  /// `open(2)`, never inherited by a child.
  static SystemResult<File> open(const std::filesystem::path& path, int flags, mode_t mode = 0);

  int descriptor() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

  /// Reads from the current position until the end or `limit` bytes.
  SystemResult<std::string> read(std::size_t limit) const;
  SystemResult<> write(std::string_view bytes) const;
  /// Returns once the content is on the disk.
  SystemResult<> sync() const;

 private:
  int descriptor_ = -1;
};

/// The first `limit` bytes of a file.
SystemResult<std::string> read_file(const std::filesystem::path& path, std::size_t limit);

/// Turns the -1 of a system call into its `errno`.
SystemResult<> checked(long returned);

/// A new folder that only this user can enter. It goes, with its content, when the object does.
class TempFolder {
 public:
  static SystemResult<TempFolder> create(std::string_view prefix);
  TempFolder(TempFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TempFolder& operator=(TempFolder&&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  explicit TempFolder(std::filesystem::path path) : path_(std::move(path)) {}
  std::filesystem::path path_;
};

}  // namespace rein
