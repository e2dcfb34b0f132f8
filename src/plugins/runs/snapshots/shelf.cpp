#include "plugins/runs/snapshots/shelf.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/paths.hpp"
#include "plugins/runs/snapshots/version.hpp"

namespace rein {
namespace {

using Path = std::filesystem::path;

/// It is the lock, it holds the working folder's path, and its time is that of the last use.
constexpr const char* kLabel = "folder";
constexpr mode_t kPrivate = S_IRUSR | S_IWUSR;

std::int64_t last_use_of(const Path& shelf) {
  struct stat status{};
  ::stat((shelf / kLabel).c_str(), &status);
  return nanoseconds(status.st_mtim) / 1'000'000;
}

bool drop_unless_held(const Path& shelf) {
  const auto label = File::open(shelf / kLabel, O_RDWR | O_CREAT, kPrivate);
  if (!label || ::flock(label->descriptor(), LOCK_EX | LOCK_NB) != 0) return false;
  // The label goes last, so that whoever waits for it finds nothing left over.
  for (const auto& entry : entries_of(shelf)) {
    if (entry.filename() != kLabel) remove_tree(entry);
  }
  ::unlink((shelf / kLabel).c_str());
  ::rmdir(shelf.c_str());
  return true;
}

Path notice_file(const Path& shelf, const std::string& session) {
  return shelf / ("notice-" + session);
}

}  // namespace

Path Shelf::path_for(const SnapshotSettings& settings, const std::string& cwd) {
  return settings.root() / folder_key(cwd);
}

Result<Shelf> Shelf::hold(const SnapshotSettings& settings, const std::string& cwd) {
  const auto path = path_for(settings, cwd);
  for (;;) {
    auto label = make_private_folders(path).and_then(
        [&] { return File::open(path / kLabel, O_RDWR | O_CREAT, kPrivate); });
    const auto held = label.and_then(
        [](const File& file) { return checked(::flock(file.descriptor(), LOCK_SH)); });
    if (!held) return fail("STORAGE", "{}", errno_text(held.error()));
    struct stat status{};
    if (::fstat(label->descriptor(), &status) == 0 && status.st_nlink == 0) continue;
    std::ignore = label->write(cwd);
    return Shelf(path, std::move(*label));
  }
}

void Shelf::if_alone(const std::function<void()>& work) const {
  if (::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) == 0) work();
  ::flock(lock_.descriptor(), LOCK_SH);  // Even an attempt that fails lets go of the shared lock.
}

void fit_shelves(const SnapshotSettings& settings) {
  std::vector<std::tuple<std::int64_t, std::int64_t, Path>> shelves;
  std::int64_t total = 0;
  for (const auto& shelf : entries_of(settings.root()))
    total += std::get<1>(shelves.emplace_back(last_use_of(shelf), bytes_under(shelf), shelf));
  std::ranges::sort(shelves);
  for (const auto& [used_at, bytes, shelf] : shelves) {
    if (total > settings.max_bytes && drop_unless_held(shelf)) total -= bytes;
  }
}

void drop_stale_shelves(const SnapshotSettings& settings, std::int64_t unused_since) {
  for (const auto& shelf : entries_of(settings.root())) {
    const auto cwd = read_file(shelf / kLabel, PATH_MAX).value_or("");
    const bool is_gone = ::access(cwd.c_str(), F_OK) != 0 && errno == ENOENT;
    if (is_gone || last_use_of(shelf) < unused_since) drop_unless_held(shelf);
  }
}

void leave_notice(const Path& shelf, const std::string& session, std::string_view text) {
  if (const auto file =
          File::open(notice_file(shelf, session), O_WRONLY | O_CREAT | O_APPEND, kPrivate))
    std::ignore = file->write(text);
}

std::string take_notice(const Path& shelf, const std::string& session) {
  const auto text = read_file(notice_file(shelf, session), 64U << 10U);
  if (text) ::unlink(notice_file(shelf, session).c_str());
  return text.value_or("");
}

}  // namespace rein
