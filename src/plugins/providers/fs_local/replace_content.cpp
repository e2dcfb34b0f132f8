#include "plugins/providers/fs_local/replace_content.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>

#include "base/ids.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

constexpr const char* kAccessList = "system.posix_acl_access";

/// Extended attributes hold access control lists and security labels, among other things.
bool copy_attributes(const File& from, const File& to) {
  ::fremovexattr(to.descriptor(),
                 kAccessList);  // The folder's default, which the original may lack.
  const auto listed = ::flistxattr(from.descriptor(), nullptr, 0);
  if (listed <= 0) return listed == 0 || errno == ENOTSUP;
  std::string names(static_cast<std::size_t>(listed), '\0');
  if (::flistxattr(from.descriptor(), names.data(), names.size()) != listed) return false;
  std::string value(XATTR_SIZE_MAX, '\0');
  return std::ranges::all_of(split(names, '\0'), [&](std::string_view view) {
    const std::string name(view);
    const auto size = ::fgetxattr(from.descriptor(), name.c_str(), value.data(), value.size());
    return size >= 0 && ::fsetxattr(to.descriptor(), name.c_str(), value.data(),
                                    static_cast<std::size_t>(size), 0) == 0;
  });
}

/// False, with nothing changed, if a copy cannot take the file's place.
SystemResult<bool> swap_in_copy(const std::filesystem::path& path, const File& file,
                                const struct stat& status, std::string_view bytes) {
  if (status.st_nlink > 1) return false;
  const auto draft = path.parent_path() / (".rein-" + random_id());
  const auto copy = File::open(draft, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  if (!copy) return false;
  const auto swapped = copy->write(bytes).and_then([&] { return copy->sync(); }).transform([&] {
    return ::fchown(copy->descriptor(), status.st_uid, status.st_gid) == 0 &&
           copy_attributes(file, *copy) &&
           ::fchmod(copy->descriptor(), status.st_mode & ALLPERMS) == 0 &&
           ::rename(draft.c_str(), path.c_str()) == 0;
  });
  if (!swapped.value_or(false)) ::unlink(draft.c_str());
  return swapped;
}

SystemResult<> rewind(const File& file) { return checked(::lseek(file.descriptor(), 0, SEEK_SET)); }

SystemResult<> write_over(const File& file, std::string_view bytes) {
  return rewind(file).and_then([&] { return file.write(bytes); }).and_then([&] {
    return checked(::ftruncate(file.descriptor(), static_cast<off_t>(bytes.size())));
  });
}

}  // namespace

SystemResult<> replace_content(const std::filesystem::path& path, const File& file,
                               const struct stat& status, std::string_view bytes) {
  const auto swapped = swap_in_copy(path, file, status, bytes);
  if (!swapped) return std::unexpected(swapped.error());
  if (*swapped) return {};

  const auto before =
      rewind(file).and_then([&] { return file.read(static_cast<std::size_t>(status.st_size)); });
  if (!before) return std::unexpected(before.error());
  const auto written = write_over(file, bytes).and_then([&] { return file.sync(); });
  if (!written) std::ignore = write_over(file, *before);
  return written;
}

}  // namespace rein
