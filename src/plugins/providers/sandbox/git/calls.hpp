// How git writes to a repository that is read-only.
//
// A mount cannot protect `.git/config` and leave `.git/index.lock` free: a name that does not exist
// cannot be mounted over, and the kernel drops a file's mount when the host replaces the file. So
// all of `.git` is read-only. In the sandbox, `git` is a shim that has seccomp report git's writes
// to a broker outside, which makes the harmless ones for it. The broker only ever grants: whatever
// it leaves alone, or is lied to about, meets the read-only mount.
#pragma once

#include <sys/syscall.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace rein {

/// The abstract socket on which the broker takes a shim's seccomp listener.
inline constexpr std::string_view kBrokerSocket = "rein-git-broker";

/// The shim is first on PATH, and is also mounted over the system's git, which is then found here.
inline constexpr const char* kSystemGit = "/usr/bin/git";
inline constexpr const char* kMovedGit = "/run/rein/git";

enum class FileOp : std::uint8_t {
  open,
  make_folder,
  remove_folder,
  remove,
  rename,
  link,
  change_mode,
  touch
};

/// Which arguments of a system call are what. -1 is none, which for a folder means the current one.
struct FileCall {
  long number;
  FileOp op;
  int folder;
  int path;
  int flags = -1;
  int mode = -1;
  int new_folder = -1;
  int new_path = -1;
};

inline constexpr auto kFileCalls = std::to_array<FileCall>({
    {SYS_open, FileOp::open, -1, 0, 1, 2},
    {SYS_openat, FileOp::open, 0, 1, 2, 3},
    {SYS_mkdir, FileOp::make_folder, -1, 0, -1, 1},
    {SYS_mkdirat, FileOp::make_folder, 0, 1, -1, 2},
    {SYS_rmdir, FileOp::remove_folder, -1, 0},
    {SYS_unlink, FileOp::remove, -1, 0},
    {SYS_unlinkat, FileOp::remove, 0, 1, 2},
    {SYS_rename, FileOp::rename, -1, 0, -1, -1, -1, 1},
    {SYS_renameat, FileOp::rename, 0, 1, -1, -1, 2, 3},
    {SYS_link, FileOp::link, -1, 0, -1, -1, -1, 1},
    {SYS_linkat, FileOp::link, 0, 1, -1, -1, 2, 3},
    {SYS_chmod, FileOp::change_mode, -1, 0, -1, 1},
    {SYS_fchmodat, FileOp::change_mode, 0, 1, -1, 2},
    {SYS_utime, FileOp::touch, -1, 0},
    {SYS_utimensat, FileOp::touch, 0, 1},
});

/// Becomes the next `git` on PATH, with its writes reported to the broker if there is one.
[[noreturn]] void run_git_shim(char** argv);

}  // namespace rein
