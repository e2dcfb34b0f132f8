#include "plugins/providers/fs_local/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/hash2/xxhash.hpp>
#include <cerrno>

#include "base/file.hpp"
#include "base/text.hpp"
#include "plugins/providers/fs_local/replace_content.hpp"

namespace rein {
namespace {

using std::filesystem::path;

/// Up to this size a version is a hash of the content, so a `chmod` or `touch` does not change it
/// and a write within one tick of the clock does. Above it, reading a few lines would cost too
/// much.
constexpr std::size_t kLargestHashed = 4U << 20U;
constexpr int kMostLinks = 40;

FileVersion content_version(std::string_view bytes) {
  boost::hash2::xxhash_64 hash;
  hash.update(bytes.data(), bytes.size());
  return formatted("{}:{:x}", bytes.size(), hash.result());
}

FileVersion inode_version(const struct stat& status) {
  return formatted("{}:{}:{}.{}", status.st_size, status.st_ino, status.st_ctim.tv_sec,
                   status.st_ctim.tv_nsec);
}

/// Follows every link, including a last one whose target does not exist yet.
SystemResult<path> resolved(path name) {
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code error;
    name = weakly_canonical(name, error);
    if (error) return std::unexpected(error.value());
    const auto target = read_symlink(name, error);
    if (error) return name;
    name = name.parent_path() / target;
  }
  return std::unexpected(ELOOP);
}

struct OpenFile {
  File file;
  struct stat status{};
};

/// Does not wait for the other end if the path turns out to be a pipe.
Result<OpenFile> open_regular(const std::string& name, int access) {
  auto file = File::open(name, access | O_NONBLOCK);
  if (!file) return file_error(name, file.error());
  OpenFile open{.file = std::move(*file)};
  ::fstat(open.file.descriptor(), &open.status);
  if (S_ISREG(open.status.st_mode)) return open;
  return fail("FS_NOT_REGULAR_FILE", "{} is not a regular file.", name);
}

SystemResult<FileSlice> slice_of(const OpenFile& open, std::uint64_t offset, std::size_t size) {
  if (std::cmp_less_equal(open.status.st_size, kLargestHashed)) {
    auto whole = open.file.read(kLargestHashed + 1);
    if (!whole) return std::unexpected(whole.error());
    // It is larger if it has grown meanwhile, or does not tell its size, as files in /proc do not.
    if (whole->size() <= kLargestHashed) {
      auto version = content_version(*whole);
      const auto start = std::min<std::uint64_t>(offset, whole->size());
      return FileSlice{std::move(*whole).substr(start, size), std::move(version)};
    }
  }
  return checked(::lseek(open.file.descriptor(), static_cast<off_t>(offset), SEEK_SET))
      .and_then([&] { return open.file.read(size); })
      .transform([&](std::string bytes) {
        return FileSlice{std::move(bytes), inode_version(open.status)};
      });
}

Result<> create_file(const path& name, std::string_view bytes) {
  constexpr mode_t kLessUmask = 0666;
  std::error_code error;
  create_directories(name.parent_path(), error);
  if (error) return file_error(name.parent_path().native(), error.value());
  const auto file = File::open(name, O_WRONLY | O_CREAT | O_EXCL, kLessUmask);
  if (!file)
    return file.error() == EEXIST ? stale_file(name.native())
                                  : file_error(name.native(), file.error());
  const auto written = file->write(bytes);
  if (written) return {};
  ::unlink(name.c_str());
  return file_error(name.native(), written.error());
}

Result<> overwrite_file(const path& name, std::string_view bytes,
                        const std::optional<FileVersion>& expected) {
  const auto open = open_regular(name, O_RDWR);
  if (!open) return fail(open.error());
  if (expected) {
    const auto current = slice_of(*open, 0, 0);
    if (!current) return file_error(name.native(), current.error());
    if (current->version != *expected) return stale_file(name.native());
  }
  const auto replaced = replace_content(name, open->file, open->status, bytes);
  if (!replaced) return file_error(name.native(), replaced.error());
  return {};
}

}  // namespace

std::unexpected<Error> file_error(std::string_view path, int error_number) {
  if (error_number == ENOENT) return missing_file(path);
  const bool denied = error_number == EACCES || error_number == EPERM || error_number == EROFS;
  return fail(denied ? "FS_PERMISSION_DENIED" : "FS_IO_ERROR", "{}: {}.", path,
              errno_text(error_number));
}

Result<FileStat> stat_file(const std::string& path) {
  // The system would stop reading the name there, and reach another file.
  if (path.contains('\0')) return fail("FS_IO_ERROR", "A path cannot hold a NUL character.");
  const auto real = resolved(path);
  if (!real) return file_error(path, real.error());
  struct stat status{};
  if (::stat(real->c_str(), &status) != 0) {
    if (errno != ENOENT) return file_error(path, errno);
    return FileStat{.path = *real};
  }
  auto kind = S_ISDIR(status.st_mode) ? FileKind::folder : FileKind::other;
  if (S_ISREG(status.st_mode)) kind = FileKind::file;
  return FileStat{*real, kind, static_cast<std::uint64_t>(status.st_size)};
}

Result<FileSlice> read_slice(const std::string& path, std::uint64_t offset, std::size_t size) {
  const auto open = open_regular(path, O_RDONLY);
  if (!open) return fail(open.error());
  auto slice = slice_of(*open, offset, size);
  if (!slice) return file_error(path, slice.error());
  return std::move(*slice);
}

Result<FileVersion> write_file(const std::string& path, std::string_view bytes,
                               const WriteCondition& condition) {
  const auto target = stat_file(path);
  if (!target) return fail(target.error());
  const bool exists = target->kind != FileKind::absent;
  if (exists ? condition.absent : condition.version.has_value()) return stale_file(path);
  const auto written = exists ? overwrite_file(target->path, bytes, condition.version)
                              : create_file(target->path, bytes);
  if (!written) return fail(written.error());
  if (bytes.size() <= kLargestHashed) return content_version(bytes);
  return read_slice(target->path, 0, 0).transform([](const FileSlice& slice) {
    return slice.version;
  });
}

}  // namespace rein
