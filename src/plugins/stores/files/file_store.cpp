#include "plugins/stores/files/file_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <unordered_map>

#include "async/offload.hpp"
#include "async/task_group.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "plugins/stores/files/file_reader.hpp"
#include "plugins/stores/files/file_writer.hpp"

namespace rein {
namespace {

using Path = std::filesystem::path;

/// A folder this new may be one that a session is just starting in.
constexpr std::chrono::hours kOldEnoughToTidy{1};
constexpr std::size_t kManySessions = 1000;

struct Found {
  StoredSession session;
  std::string project;
};

bool is_old(const Path& path) {
  std::error_code error;
  const auto written = last_write_time(path, error);
  return !error && std::filesystem::file_time_type::clock::now() - written > kOldEnoughToTidy;
}

class FileStore final : public SessionStore {
 public:
  FileStore(Path root, const LogFormat& format) : root_(std::move(root)), format_(format) {}

  std::string name() const override { return formatted("{} ({})", root_.string(), format_.name); }

  std::unique_ptr<LogWriter> create(SessionHeader header, Seq whole_at) override {
    const auto& project = projects_[header.id] = folder_key(header.cwd);
    SessionFiles files{root_ / project / header.id, &format_};
    return create_log(std::move(files), std::move(header), whole_at);
  }

  Task<Result<std::unique_ptr<LogReader>>> open(std::string id) override {
    co_return co_await offload(
        [&, hint = hint_for(id)] { return find(id, hint).and_then(FileReader::open); });
  }

  Task<Result<std::unique_ptr<LogClaim>>> claim(std::string id) override {
    co_return co_await offload([&, hint = hint_for(id)] {
      return find(id, hint).and_then(
          [&](auto files) { return claim_log(std::move(files), root_); });
    });
  }

  Task<Result<std::vector<StoredSession>>> list(SessionFilter filter) override {
    auto found = co_await offload([&] { return candidates(filter); });
    if (!found) co_return fail(found.error());
    const auto half = found->size() < kManySessions ? 0 : found->size() / 2;
    TaskGroup other;
    if (half > 0) other.spawn(measure(std::span(*found).first(half)));
    co_await measure(std::span(*found).subspan(half));
    co_await other.drain();

    std::vector<StoredSession> sessions;
    projects_.reserve(found->size());
    for (auto& [session, project] : *found) {
      if (session.bytes < 0) continue;
      projects_[session.id] = std::move(project);
      sessions.push_back(std::move(session));
    }
    std::ranges::sort(sessions, std::greater(),
                      [](const auto& each) { return std::tie(each.updated_at, each.id); });
    co_return sessions;
  }

  Task<Result<std::int64_t>> tidy() override {
    return offload([this] {
      for (const auto& project : entries_of(root_)) {
        const bool was_old = is_old(project);
        for (const auto& folder : entries_of(project)) {
          const SessionFiles files{folder, &format_};
          if (files.has_log() || other_format(folder).has_log() || !is_old(folder)) continue;
          // What a repair kept may be all that is left of a session.
          const auto is_ours = [&](const Path& entry) {
            return entry.native().starts_with(files.log().native());
          };
          if (!std::ranges::all_of(entries_of(folder), is_ours)) continue;
          if (const auto lock = files.lock(); lock && !files.has_log())
            std::ignore = files.remove();
        }
        if (was_old) ::rmdir(project.c_str());
      }
      return Result<std::int64_t>(bytes_under(root_));
    });
  }

 private:
  std::string hint_for(const std::string& id) const {
    const auto found = projects_.find(id);
    return found == projects_.end() ? "" : found->second;
  }

  SessionFiles other_format(const Path& folder) const {
    return {folder, &format_ == &jsonl_format() ? &sqlite_format() : &jsonl_format()};
  }

  Result<SessionFiles> find(const std::string& id, const std::string& hint) const {
    if (SessionFiles files{root_ / hint / id, &format_}; !hint.empty() && files.has_log())
      return files;
    std::string remedy = "See rein sessions list.";
    for (const auto& project : is_session_id(id) ? entries_of(root_) : std::vector<Path>()) {
      if (SessionFiles files{project / id, &format_}; files.has_log()) return files;
      if (const auto other = other_format(project / id); other.has_log()) {
        remedy =
            formatted("The {0} store has it. To bring it here: rein sessions move --from {0} {1}",
                      other.format->name, id);
      }
    }
    return fail(kSessionNotFound, "There is no session {} in {}. {}", abridged(id, 128), name(),
                remedy);
  }

  Result<std::vector<Found>> candidates(const SessionFilter& filter) const {
    auto projects = filter.cwd.empty() ? names_in(root_) : std::vector{folder_key(filter.cwd)};
    std::vector<Found> found;
    for (const auto& project : projects.value_or(std::vector<std::string>())) {
      auto ids = names_in(root_ / project);
      if (!ids) projects = projects.and_then([&](auto&) { return ids; });
      for (auto& id : std::move(ids).value_or(std::vector<std::string>())) {
        if (id.starts_with(filter.id_prefix)) found.push_back({{.id = std::move(id)}, project});
      }
      if (!projects) break;
    }
    if (projects) return found;
    return fail(kStorageFailed, "The sessions in {} cannot be listed: {}.", root_.string(),
                errno_text(projects.error()));
  }

  /// What is not a folder has no names in it.
  static SystemResult<std::vector<std::string>> names_in(const Path& folder) {
    auto names = File::open(folder, O_RDONLY | O_DIRECTORY).and_then(rein::names_in);
    if (!names && (names.error() == ENOENT || names.error() == ENOTDIR)) return {};
    return names;
  }

  /// Fills in the time and the size, which is -1 for a folder with no log.
  Task<> measure(std::span<Found> found) const {
    std::ignore = co_await offload([&] {
      File project;
      const std::string* opened = nullptr;
      for (auto& [session, name] : found) {
        if (!opened || *opened != name) project = File::open(root_ / name, O_PATH).value_or(File());
        opened = &name;
        const auto log = (session.id + '/').append(format_.file_name);
        if (!add_file(session, project, log))
          session.bytes = -1;
        else if (format_.has_journal)
          add_file(session, project, log + "-wal");
      }
      return Result<>();
    });
  }

  static bool add_file(StoredSession& session, const File& folder, const std::string& name) {
    struct stat status{};
    if (::fstatat(folder.descriptor(), name.c_str(), &status, 0) != 0) return false;
    const auto time = (status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000);
    // A mere reader leaves an empty journal.
    if (status.st_size > 0) session.updated_at = std::max(session.updated_at, time);
    session.bytes += status.st_size;
    return true;
  }

  Path root_;
  const LogFormat& format_;
  /// Where each session was last seen, by id.
  std::unordered_map<std::string, std::string> projects_;
};

}  // namespace

std::unique_ptr<SessionStore> make_file_store(Path root, const LogFormat& format) {
  return std::make_unique<FileStore>(std::move(root), format);
}

}  // namespace rein
