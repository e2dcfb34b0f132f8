#include "plugins/stores/files/listing.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>

#include "base/paths.hpp"
#include "base/work_list.hpp"
#include "plugins/stores/files/session_files.hpp"

namespace rein {
namespace {

constexpr std::size_t kSessionsPerJob = 256;
constexpr std::size_t kJobsWorthSharing = 8;

/// A project's folder, or some of the ids in it.
struct Job {
  std::string project;
  std::vector<std::string> ids;
};

bool add_file(StoredSession& session, const File& folder, const std::string& name) {
  struct stat status{};
  if (::fstatat(folder.descriptor(), name.c_str(), &status, 0) != 0) return false;
  const auto time = (status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000);
  // A mere reader leaves an empty journal.
  if (status.st_size > 0) session.updated_at = std::max(session.updated_at, time);
  session.bytes += status.st_size;
  return true;
}

class Lister {
 public:
  Lister(const std::filesystem::path& root, const LogFormat& format, const SessionFilter& filter)
      : root_(root), format_(format), filter_(filter) {}

  Result<Listing> run() && {
    auto projects = filter_.cwd.empty() ? names(File::open(root_, O_RDONLY | O_DIRECTORY))
                                        : std::vector{project_name(filter_.cwd)};
    for (auto& project : projects) jobs_.add({std::move(project)});
    jobs_.run([this](Job& job) { work(job); });
    if (failure_ != 0) {
      return fail(kStorageFailed, "The sessions in {} cannot be listed: {}.", root_.string(),
                  errno_text(failure_));
    }
    std::ranges::sort(listing_.sessions, std::greater(),
                      [](const auto& each) { return std::tie(each.updated_at, each.id); });
    return std::move(listing_);
  }

 private:
  /// What is not a folder has no names in it.
  std::vector<std::string> names(const SystemResult<File>& folder) {
    auto found = folder.and_then(names_in);
    if (!found && found.error() != ENOENT && found.error() != ENOTDIR) failure_ = found.error();
    return std::move(found).value_or(std::vector<std::string>());
  }

  void work(Job& job) {
    const auto folder = File::open(root_ / job.project, O_RDONLY | O_DIRECTORY);
    auto ids = job.ids.empty() ? names(folder) : std::move(job.ids);
    std::erase_if(ids,
                  [this](const std::string& id) { return !id.starts_with(filter_.id_prefix); });
    for (; ids.size() > kSessionsPerJob; ids.resize(ids.size() - kSessionsPerJob))
      jobs_.add({job.project,
                 {std::from_range, std::span(ids).last(kSessionsPerJob) | std::views::as_rvalue}});
    if (!folder || ids.empty()) return;

    std::vector<StoredSession> sessions;
    std::string listed = "/";
    std::string log;
    for (auto& id : ids) {
      log.assign(id).append(1, '/').append(format_.file_name);
      StoredSession session{std::move(id)};
      if (!add_file(session, *folder, log)) continue;
      if (format_.has_journal) add_file(session, *folder, log.append("-wal"));
      listed.append(session.id).push_back('/');
      sessions.push_back(std::move(session));
    }
    const std::scoped_lock lock(mutex_);
    listing_.sessions.append_range(std::views::as_rvalue(sessions));
    listing_.ids_by_project.emplace_back(std::move(job.project), std::move(listed));
  }

  const std::filesystem::path& root_;
  const LogFormat& format_;
  const SessionFilter& filter_;
  WorkList<Job> jobs_{kJobsWorthSharing};
  std::mutex mutex_;
  Listing listing_;
  std::atomic<int> failure_ = 0;
};

}  // namespace

Result<Listing> list_sessions(const std::filesystem::path& root, const LogFormat& format,
                              const SessionFilter& filter) {
  return Lister(root, format, filter).run();
}

}  // namespace rein
