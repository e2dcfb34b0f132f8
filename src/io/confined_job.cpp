#include "io/confined_job.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <vector>

#include "async/clock.hpp"
#include "async/offload.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "io/child_process.hpp"
#include "io/runtime_files.hpp"

namespace rein {
namespace {

constexpr int kInput = 3;
/// Enough for 100 million pixels.
constexpr rlim_t kMostMemory = 1UL << 30U;

/// On top of what is mapped already, which under a sanitizer is terabytes.
bool limit_memory() {
  const auto sizes = read_file("/proc/self/statm", 100).value_or("0");
  const auto pages = from_json<std::size_t>(Json(split(sizes, ' ').front())).value_or(0);
  const auto most = (pages * static_cast<rlim_t>(::getpagesize())) + kMostMemory;
  rlimit limit{};
  ::getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  const rlimit no_core{};
  return ::setrlimit(RLIMIT_AS, &limit) == 0 && ::setrlimit(RLIMIT_CORE, &no_core) == 0;
}

bool limit_system_calls() {
  constexpr std::uint32_t kX8664 = 0xC000'003E;
  constexpr sock_filter kRefuse{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM};
  std::vector<sock_filter> filter{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, arch)},
                                  {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, kX8664},
                                  kRefuse,
                                  {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)}};
  for (const auto call : {SYS_write, SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect,
                          SYS_madvise, SYS_futex, SYS_sigaltstack, SYS_exit_group}) {
    filter.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, 1, static_cast<std::uint32_t>(call)});
    filter.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
  }
  filter.push_back(kRefuse);
  const sock_fprog program{static_cast<std::uint16_t>(filter.size()), filter.data()};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

std::unexpected<Error> not_started(int error) { return fail(kInternal, "{}", errno_text(error)); }

Result<File> in_memory(std::string_view bytes) {
  File file(::memfd_create("input", MFD_CLOEXEC));
  if (const auto written = file.write(bytes); !written) return not_started(written.error());
  ::lseek(file.descriptor(), 0, SEEK_SET);
  return file;
}

}  // namespace

Task<Result<JobEnd>> run_confined(ConfinedJob job, Stop stop) {
  const auto input = co_await offload([&] { return in_memory(job.input); });
  if (!input) co_return fail(input.error());
  const auto child = ChildProcess::spawn({.program = own_executable(),
                                          .argv = {"rein", job.role},
                                          .cwd = "/",
                                          .descriptors = {input->descriptor()}});
  if (!child) co_return not_started(child.error());
  const Deadline deadline(job.longest, stop);
  std::string output;
  while (const auto more = co_await (*child)->read(deadline.stop())) {
    if (!more->is_stderr) output += more->bytes;
    if (output.size() > job.largest_output) co_return JobEnd{};
  }
  if (deadline.stop().requested()) co_return JobEnd{};
  if ((*child)->exit_code() == 0) co_return JobEnd{std::move(output)};
  if ((*child)->exit_code() == 1 && !output.empty()) co_return JobEnd{fail("", "{}", output)};
  co_return JobEnd{};
}

std::string read_job_input() {
  constexpr std::size_t kLargestInput = 256U << 20U;
  return File(kInput).read(kLargestInput).value_or("");
}

bool allow_only_computing() { return limit_memory() && limit_system_calls(); }

void end_job(const Result<std::string>& answer) {
  std::ignore = File(STDOUT_FILENO).write(answer ? *answer : answer.error().message);
  ::_exit(answer ? 0 : 1);
}

}  // namespace rein
