#include "plugins/runs/snapshots/version.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <boost/hash2/blake2.hpp>
#include <climits>
#include <cstring>

namespace rein {
namespace {

// From linux/openat2.h, which is newer than the headers that we build against.
constexpr long kOpenat2 = 437;
constexpr std::uint64_t kResolveNoSymlinks = 0x04;
struct OpenHow {
  std::uint64_t flags;
  std::uint64_t mode;
  std::uint64_t resolve;
};

constexpr std::int64_t kTickNs = 20'000'000;
/// FAT keeps times to two seconds.
constexpr std::int64_t kCoarseTickNs = 2'000'000'000;

SystemResult<std::string> content_of(const File& folder, const char* name,
                                     const struct stat& status, std::size_t limit) {
  if (S_ISLNK(status.st_mode)) {
    std::string target(PATH_MAX, '\0');
    const auto size = ::readlinkat(folder.descriptor(), name, target.data(), target.size());
    return checked(size).transform(
        [&] { return target.substr(0, static_cast<std::size_t>(size)); });
  }
  const File file(::openat(folder.descriptor(), name,
                           O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  return checked(file.descriptor()).and_then([&] { return file.read(limit); });
}

}  // namespace

std::string_view gap_text(Version::Gap gap) {
  constexpr std::array kTexts{"",
                              "not saved, since it is too large",
                              "not saved, since it could not be read",
                              "not saved, since it is ignored",
                              "not saved, since the store had no room",
                              "it changed after the run crashed",
                              "a background job changed it, or you did",
                              "it was moved here from where nothing is saved"};
  return kTexts.at(std::min<std::size_t>(std::to_underlying(gap), kTexts.size() - 1));
}

std::vector<Change> net_changes(std::vector<Change> changes) {
  std::ranges::stable_sort(changes, {}, &Change::path);
  std::vector<Change> net;
  for (auto& change : changes) {
    if (net.empty() || net.back().path != change.path) {
      net.push_back(std::move(change));
    } else if (auto& last = net.back();
               last.after.is_like(change.before) &&
               (last.after.gap < Version::Gap::after_crash || last.after.gap == change.after.gap)) {
      if (change.before.gap == Version::Gap::moved_in) last.before.gap = change.before.gap;
      last.after = change.after;
    } else {
      const bool had_changed = last.was_shared || !last.before.is_like(last.after);
      last = {std::move(change.path), change.before, change.after, had_changed};
    }
  }
  std::erase_if(
      net, [](const Change& each) { return each.before.is_like(each.after) && !each.was_shared; });
  return net;
}

std::int64_t real_time_ns() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Stamp stamp_of(const struct stat& status, std::int64_t now_ns) {
  const auto changed = nanoseconds(status.st_ctim);
  if (std::abs(now_ns - changed) < (status.st_ctim.tv_nsec == 0 ? kCoarseTickNs : kTickNs))
    return 0;
  Stamp stamp = status.st_ino;
  for (const std::int64_t fact :
       {changed, nanoseconds(status.st_mtim), status.st_size, std::int64_t{status.st_mode}})
    stamp = (std::rotl(stamp * 0x9E37'79B9'7F4A'7C15, 29) * 0xBF58'476D'1CE4'E5B9) ^
            static_cast<Stamp>(fact);
  return stamp;
}

Version shape_of(const struct stat& status) {
  using enum Version::Kind;
  if (S_ISLNK(status.st_mode)) return {.kind = link};
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return {.kind = special};
  return {.kind = S_ISDIR(status.st_mode) ? folder : file,
          .mode = static_cast<std::uint16_t>(status.st_mode & ACCESSPERMS)};
}

Version unread_version(const struct stat& status, Version::Gap gap) {
  auto version = shape_of(status);
  version.gap = gap;
  if (!version.has_content()) return {version.kind, gap};
  const std::array facts{nanoseconds(status.st_mtim), status.st_size,
                         static_cast<std::int64_t>(status.st_ino)};
  std::memcpy(version.content.data(), facts.data(), version.content.size());
  return version;
}

bool is_only_name_of_older(const std::string& path, std::int64_t time_ns) {
  struct statx status{};
  if (::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BTIME | STATX_NLINK, &status) != 0)
    return false;
  const auto born = nanoseconds({status.stx_btime.tv_sec, status.stx_btime.tv_nsec});
  return (status.stx_mask & STATX_BTIME) != 0 && status.stx_nlink == 1 && born < time_ns - kTickNs;
}

Digest digest_of(std::string_view bytes) {
  boost::hash2::blake2b_512 hash;
  hash.update(bytes.begin(), bytes.size());
  Digest digest{};
  std::memcpy(digest.data(), hash.result().data(), digest.size());
  return digest;
}

SystemResult<File> open_folder(const std::string& path, int flags) {
  const OpenHow how{static_cast<std::uint64_t>(flags | O_DIRECTORY | O_CLOEXEC), 0,
                    kResolveNoSymlinks};
  const auto descriptor =
      ::syscall(kOpenat2, AT_FDCWD, path.empty() ? "/" : path.c_str(), &how, sizeof how);
  return checked(descriptor).transform([&] { return File(static_cast<int>(descriptor)); });
}

Look look_at(const std::string& path, std::int64_t max_bytes) {
  const auto slash = path.rfind('/');
  const auto name = path.substr(slash + 1);
  const auto now = real_time_ns();
  const auto folder = open_folder(path.substr(0, slash), O_PATH);
  struct stat status{};
  const auto found = folder.and_then([&](const File& each) {
    return checked(::fstatat(each.descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW));
  });
  if (!found && (found.error() == ENOENT || found.error() == ENOTDIR || found.error() == ELOOP))
    return {};
  if (!found) return {{.kind = Version::Kind::special, .gap = Version::Gap::unreadable}};

  Look look{shape_of(status), stamp_of(status, now), "", status.st_ino};
  if (!look.version.has_content()) return look;
  auto bytes = status.st_size > max_bytes ? ""
                                          : content_of(*folder, name.c_str(), status,
                                                       static_cast<std::size_t>(max_bytes) + 1);
  if (!bytes) return {unread_version(status, Version::Gap::unreadable)};
  if (std::max(status.st_size, std::ssize(*bytes)) > max_bytes)
    return {unread_version(status, Version::Gap::too_large), look.stamp};
  look.version.content = digest_of(*bytes);
  look.bytes = std::move(*bytes);
  return look;
}

}  // namespace rein
