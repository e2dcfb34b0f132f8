#include "plugins/providers/sandbox/worker/watchdog.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "async/clock.hpp"
#include "async/offload.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "io/process_family.hpp"

namespace rein {
namespace {

constexpr std::int64_t kMegabyte = 1'000'000;
constexpr int kLooksPerDiskCheck = 3;

/// What is resident and not backed by a file, which is what the machine cannot take back.
std::int64_t memory_of(const std::set<Process>& processes) {
  std::int64_t pages = 0;
  for (const auto& process : processes) {
    const auto line = read_file(formatted("/proc/{}/statm", process.pid), 256).value_or("");
    const auto fields = split(line, ' ');
    if (fields.size() > 2)
      pages += std::stoll(std::string(fields[1])) - std::stoll(std::string(fields[2]));
  }
  return pages * ::sysconf(_SC_PAGESIZE);
}

/// The same with pages that forked processes share counted once, which is slower to find out.
std::int64_t unshared_memory_of(const std::set<Process>& processes) {
  constexpr std::string_view kField = "Pss_Anon:";
  std::int64_t bytes = 0;
  for (const auto& process : processes) {
    const auto text = read_file(formatted("/proc/{}/smaps_rollup", process.pid), 4096).value_or("");
    const auto at = text.find(kField);
    bytes += at == std::string::npos ? memory_of({process})
                                     : std::stoll(text.substr(at + kField.size())) * 1024;
  }
  return bytes;
}

/// Other file systems and bound folders, such as a workspace under /tmp, are not part of it.
std::int64_t tmp_usage() {
  constexpr std::int64_t kBlock = 512;
  const auto mounts = read_file("/proc/self/mounts", 1U << 20U).value_or("");
  std::int64_t bytes = 0;
  std::error_code error;
  namespace fs = std::filesystem;
  fs::recursive_directory_iterator at(fs::temp_directory_path(error),
                                      fs::directory_options::skip_permission_denied, error);
  for (; !error && at != fs::end(at); at.increment(error)) {
    struct stat status{};
    if (::lstat(at->path().c_str(), &status) == 0) bytes += status.st_blocks * kBlock;
    if (S_ISDIR(status.st_mode) &&
        mounts.contains(' ' + replaced(at->path().native(), " ", "\\040") + ' '))
      at.disable_recursion_pending();
  }
  return bytes;
}

class Meter {
 public:
  explicit Meter(Caps caps) : caps_(caps) {
    if (caps_.memory_mb == 0)
      caps_.memory_mb = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE) / kMegabyte * 3 / 4;
  }

  /// The cap that is passed, or "".
  std::string passed_by(const std::set<Process>& processes) {
    if (std::ssize(processes) > caps_.processes) return formatted("{} processes", caps_.processes);
    const auto most = caps_.memory_mb * kMegabyte;
    if (memory_of(processes) > most && unshared_memory_of(processes) > most)
      return formatted("{} MB of memory", caps_.memory_mb);
    if (processes.empty() || ++looks_ % kLooksPerDiskCheck != 0) return "";
    // Only growth counts, so that the command that cleans up may run.
    const auto before = std::exchange(tmp_bytes_, tmp_usage());
    return tmp_bytes_ > std::max(before, caps_.tmp_mb * kMegabyte)
               ? formatted("{} MB in /tmp", caps_.tmp_mb)
               : "";
  }

 private:
  Caps caps_;
  int looks_ = 0;
  std::int64_t tmp_bytes_ = 0;
};

}  // namespace

Task<> watch_caps(Caps caps, std::function<Task<>(std::string)> notify, Stop stop) {
  const ProcessFamily ours{.has_all_descendants = true};
  Meter meter(caps);
  while (co_await sleep(std::chrono::seconds(1), stop)) {
    const auto processes = co_await members_of(ours);
    const auto cap =
        co_await offload([&] { return Result<std::string>(meter.passed_by(processes)); });
    if (cap.value_or("").empty()) continue;
    co_await notify(*cap);
    co_await end_family(ours);
  }
}

}  // namespace rein
