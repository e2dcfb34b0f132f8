// A library to preload into rein, which makes the disk under REIN_FAULT_ROOT misbehave.
//
// It counts the writes and syncs there. At the one numbered REIN_FAULT_AT it creates the file
// "struck" in REIN_FAULT_SHADOW and, by REIN_FAULT_KIND:
//   fail   fails it, after half of a write has gone through
//   full   does that, and fails every later write too
//   crash  kills the process, after half of a write has gone through
// Each sync keeps what it made durable in REIN_FAULT_SHADOW, under the number of the inode: a
// file's bytes, or a folder's entries. From those, a test can rebuild what a power cut would have
// left.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <string>

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

struct Settings {
  std::string root = variable("REIN_FAULT_ROOT");
  std::string shadow = variable("REIN_FAULT_SHADOW");
  std::string kind = variable("REIN_FAULT_KIND");
  long at = std::strtol(variable("REIN_FAULT_AT").c_str(), nullptr, 10);
  std::atomic<long> count = 0;
};

Settings& settings() {
  static auto* made = new Settings();
  return *made;
}

[[gnu::constructor]] void start() {
  settings();
  ::unsetenv("LD_PRELOAD");
}

std::string name_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

bool is_watched(int descriptor) {
  std::array<char, PATH_MAX> path{};
  return ::readlink(name_of(descriptor).c_str(), path.data(), path.size() - 1) > 0 &&
         std::string_view(path.data()).starts_with(settings().root);
}

void keep(const std::string& name, const std::string& bytes) {
  const int file = ::open((settings().shadow + '/' + name).c_str(),
                          O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRWXU);
  ::syscall(SYS_write, file, bytes.data(), bytes.size());
  ::close(file);
}

void keep_durable(int descriptor) {
  struct stat status{};
  ::fstat(descriptor, &status);
  // Never closed, so that no other file gets the number.
  const int file = ::open(name_of(descriptor).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  std::string bytes;
  if (S_ISDIR(status.st_mode)) {
    DIR* folder = ::opendir(name_of(descriptor).c_str());
    while (const auto* entry = folder ? ::readdir(folder) : nullptr) {
      const std::string name = entry->d_name;
      if (name == "." || name == "..") continue;
      std::ignore = ::openat(file, name.c_str(), O_PATH | O_CLOEXEC);
      bytes += std::to_string(entry->d_ino) + (entry->d_type == DT_DIR ? " folder " : " file ") +
               name + '\n';
    }
    if (folder) ::closedir(folder);
  } else {
    bytes.resize(static_cast<std::size_t>(status.st_size));
    std::ignore = ::pread(file, bytes.data(), bytes.size(), 0);
  }
  keep(std::to_string(status.st_ino), bytes);
}

/// Whether this operation is to fail. `half` does the part of it that goes through.
template <class Half>
bool strikes(bool is_write, Half half) {
  auto& set = settings();
  const auto number = ++set.count;
  if (number == set.at) {
    keep("struck", "");
    half();
    if (set.kind == "crash") ::kill(::getpid(), SIGKILL);
  }
  errno = is_write ? ENOSPC : EIO;
  return number == set.at || (number > set.at && is_write && set.kind == "full");
}

ssize_t write_with(long call, int descriptor, const void* bytes, std::size_t size, off_t offset) {
  if (is_watched(descriptor) &&
      strikes(true, [&] { ::syscall(call, descriptor, bytes, size / 2, offset); }))
    return -1;
  return ::syscall(call, descriptor, bytes, size, offset);
}

int sync_with(long call, int descriptor) {
  if (!is_watched(descriptor)) return static_cast<int>(::syscall(call, descriptor));
  if (strikes(false, [] {})) return -1;
  keep_durable(descriptor);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {
ssize_t write(int descriptor, const void* bytes, std::size_t size) {
  return write_with(SYS_write, descriptor, bytes, size, 0);
}
ssize_t pwrite(int descriptor, const void* bytes, std::size_t size, off_t offset) {
  return write_with(SYS_pwrite64, descriptor, bytes, size, offset);
}
ssize_t pwrite64(int descriptor, const void* bytes, std::size_t size, off_t offset) {
  return write_with(SYS_pwrite64, descriptor, bytes, size, offset);
}
int fsync(int descriptor) { return sync_with(SYS_fsync, descriptor); }
int fdatasync(int descriptor) { return sync_with(SYS_fdatasync, descriptor); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
