#include "base/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

namespace rein {

SystemResult<> checked(long returned) {
  if (returned < 0) return std::unexpected(errno);
  return {};
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

SystemResult<File> File::open(const std::filesystem::path& path, int flags, mode_t mode) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode);
  if (descriptor < 0) return std::unexpected(errno);
  return File(descriptor);
}

SystemResult<std::string> File::read(std::size_t limit) const {
  constexpr std::size_t kFirstRead = 16'384;
  std::string bytes;
  ssize_t count = 1;
  while (count > 0 && bytes.size() < limit) {
    const auto held = bytes.size();
    const auto room = std::min(limit - held, std::max(held, kFirstRead));
    bytes.resize_and_overwrite(held + room, [&](char* data, std::size_t) {
      count = TEMP_FAILURE_RETRY(::read(descriptor_, data + held, room));
      return held + static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    });
  }
  if (count < 0) return std::unexpected(errno);
  return bytes;
}

SystemResult<> File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) return std::unexpected(errno);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

SystemResult<> File::sync() const { return checked(::fdatasync(descriptor_)); }

SystemResult<std::string> read_file(const std::filesystem::path& path, std::size_t limit) {
  return File::open(path, O_RDONLY).and_then([&](const File& file) { return file.read(limit); });
}

SystemResult<TempFolder> TempFolder::create(std::string_view prefix) {
  std::error_code error;
  auto base = std::filesystem::temp_directory_path(error);
  if (!error) base = std::filesystem::canonical(base, error);
  if (error) return std::unexpected(error.value());
  auto pattern = (base / prefix).string() + "-XXXXXX";
  if (!::mkdtemp(pattern.data())) return std::unexpected(errno);
  return TempFolder(pattern);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace rein
