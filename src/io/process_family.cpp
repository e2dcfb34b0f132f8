#include "io/process_family.hpp"

#include <unistd.h>

#include <charconv>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <optional>
#include <set>
#include <vector>

#include "async/clock.hpp"
#include "async/offload.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

using namespace std::chrono_literals;

constexpr auto kGrace = 1s;
/// A process in uninterruptible sleep outlasts SIGKILL, and must not hold us for ever.
constexpr auto kPatience = 3s;
constexpr auto kPollInterval = 5ms;
constexpr std::size_t kMostRead = 4U << 20U;

struct Status {
  Process process;
  pid_t parent = 0;
  pid_t session = 0;
};

template <class T>
T number(std::string_view text) {
  T value{};
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

/// From /proc/PID/stat, as proc(5) lays it out. Nothing for a process that has ended.
std::optional<Status> status_of(const std::filesystem::path& folder) {
  constexpr std::size_t kStartTime = 19;
  const auto line = read_file(folder / "stat", kMostRead).value_or("");
  const auto name_end = line.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const auto fields = split(std::string_view(line).substr(name_end + 2), ' ');
  if (fields.size() <= kStartTime || fields[0] == "Z" || fields[0] == "X") return std::nullopt;
  return Status{.process = {number<pid_t>(line), number<std::uint64_t>(fields[kStartTime])},
                .parent = number<pid_t>(fields[1]),
                .session = number<pid_t>(fields[3])};
}

bool is_marked(const std::filesystem::path& folder, const std::string& marker) {
  return !marker.empty() &&
         ('\0' + read_file(folder / "environ", kMostRead).value_or("")).contains('\0' + marker);
}

Result<std::set<Process>> scan(const ProcessFamily& family) {
  static const auto kOurStart = status_of("/proc/self").value_or(Status{}).process.started;
  std::set<Process> members;
  std::vector<Status> others;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", error)) {
    if (number<pid_t>(entry.path().filename().native()) == 0) continue;
    const auto status = status_of(entry.path());
    if (!status || status->process.started < kOurStart) continue;
    if ((family.session != 0 && status->session == family.session) ||
        (family.has_all_descendants && status->parent == ::getpid()) ||
        family.known.contains(status->process) || is_marked(entry.path(), family.marker)) {
      members.insert(status->process);
    } else {
      others.push_back(*status);
    }
  }
  const auto adopt = [&](const Status& other) {
    const auto parent = members.lower_bound({.pid = other.parent});
    return parent != members.end() && parent->pid == other.parent &&
           members.insert(other.process).second;
  };
  while (std::erase_if(others, adopt) > 0) {
  }
  return members;
}

}  // namespace

Task<std::set<Process>> members_of(const ProcessFamily& family) {
  co_return (co_await offload([&] { return scan(family); })).value_or(family.known);
}

Task<> end_family(ProcessFamily family) {
  const auto began = std::chrono::steady_clock::now();
  for (bool is_first = true;; is_first = false) {
    family.known = co_await members_of(family);
    const auto waited = std::chrono::steady_clock::now() - began;
    if (family.known.empty() || waited > kPatience) co_return;
    for (const auto& member : family.known) {
      if (waited > kGrace) {
        ::kill(member.pid, SIGKILL);
      } else if (is_first) {  // Later ones may be a trap's clean-up, which has its second.
        ::kill(member.pid, SIGTERM);
        ::kill(member.pid, SIGCONT);
      }
    }
    co_await sleep(kPollInterval);
  }
}

}  // namespace rein
