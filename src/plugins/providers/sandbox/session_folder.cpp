#include "plugins/providers/sandbox/session_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/ids.hpp"
#include "base/paths.hpp"
#include "io/runtime_files.hpp"
#include "plugins/providers/sandbox/worker/protocol.hpp"

namespace rein {
namespace {

SystemResult<File> locked(const std::filesystem::path& path, int how) {
  return File::open(path, O_RDONLY | O_CREAT, S_IRUSR).and_then([&](File file) {
    return checked(::flock(file.descriptor(), how)).transform([&] { return std::move(file); });
  });
}

}  // namespace

Result<SessionFolder> SessionFolder::create(const std::filesystem::path& root) {
  SessionFolder folder{.path = root / random_id()};
  // With the root locked, nobody sweeps a folder between its making and its locking.
  const auto made = lock_folder(root).and_then([&](const File&) {
    for (const auto& other : entries_of(root)) {
      if (locked(other / "lock", LOCK_EX | LOCK_NB)) remove_tree(other);
    }
    return make_private_folders(folder.tmp())
        .and_then([&] { return make_private_folders(folder.bin()); })
        .and_then([&] {
          return checked(::symlink(own_executable().c_str(), (folder.bin() / "git").c_str()));
        })
        .and_then([&] { return locked(folder.path / "lock", LOCK_SH); })
        .transform([&](File lock) { folder.lock = std::move(lock); });
  });
  if (!made)
    return fail(kSandboxFailed, "{} could not be made: {}", folder.path.string(),
                errno_text(made.error()));
  return folder;
}

}  // namespace rein
