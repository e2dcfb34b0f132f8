#include "plugins/runs/snapshots/scan.hpp"

#include <fcntl.h>

#include <atomic>

#include "base/paths.hpp"
#include "base/quantities.hpp"
#include "base/work_list.hpp"
#include "plugins/runs/snapshots/ignore_rules.hpp"

namespace rein {
namespace {

using Kind = Version::Kind;

/// Version control looks after its own state.
constexpr std::array<std::string_view, 4> kNeverWatched{".git", ".hg", ".jj", ".svn"};
constexpr std::size_t kFoldersWorthSharing = 32;

struct Visit {
  Entry* folder;
  std::string path;
  IgnoreRules rules;
};

/// One folder's part of a scan.
class FolderScan {
 public:
  FolderScan(const ScanOptions& options, Visit& visit, WorkList<Visit>& later)
      : options_(options), visit_(visit), folder_(*visit.folder), later_(later) {}

  SystemResult<> run() {
    const auto read = read_folder();
    set(folder_.is_unlisted, !read);
    if (!read) set(folder_.stamp, Stamp{0});
    return read;
  }

  Scanned found;
  std::int64_t bytes = 0;

 private:
  template <class T>
  void set(T& member, T value) {
    found.is_dirty |= std::exchange(member, value) != value;
  }

  std::string path_of(std::string_view name) const { return (visit_.path + '/').append(name); }

  bool has(std::string_view name) const {
    return std::ranges::binary_search(folder_.entries, name, {}, &Entry::name);
  }

  SystemResult<> read_folder() {
    auto opened = open_folder(visit_.path, O_RDONLY);
    if (!opened) return std::unexpected(opened.error());
    file_ = std::move(*opened);
    struct stat status{};
    ::fstat(file_.descriptor(), &status);
    // A folder's stamp changes with the names in it.
    const auto stamp = stamp_of(status, now_);
    const bool has_same_names = is_unchanged(folder_.stamp, stamp);
    if (const auto listed = has_same_names ? SystemResult<>() : list(); !listed) return listed;
    auto& rules = visit_.rules;
    if (folder_.has_only_tracked) rules = rules.ignoring_the_rest();
    if (visit_.path != options_.folder && has(".git")) rules = IgnoreRules::at_top(visit_.path);
    for (const auto name : kIgnoreFiles) {
      if (has(name)) rules = rules.with(path_of(name), visit_.path);
    }
    rules_ = rules.stamp();
    has_same_rules_ = is_unchanged(folder_.rules, rules_);
    for (auto& entry : folder_.entries) {
      const bool is_settled =
          entry.is_ignored() && !entry.version.has_content() && has_same_names && has_same_rules_;
      if (!is_settled) examine(entry);
    }
    set(folder_.stamp, stamp);
    set(folder_.rules, rules_);
    return {};
  }

  SystemResult<> list() {
    auto names = names_in(file_);
    if (!names) return std::unexpected(names.error());
    std::ranges::sort(*names);
    std::vector<Entry> entries;
    entries.reserve(names->size());
    auto old = folder_.entries.begin();
    for (auto& name : *names) {
      if (options_.passed_over.ends_with(name) && path_of(name) == options_.passed_over) continue;
      for (; old != folder_.entries.end() && old->name < name; ++old)
        forget(*old, path_of(old->name));
      const bool is_known = old != folder_.entries.end() && old->name == name;
      entries.push_back(is_known ? std::move(*old++) : Entry{std::move(name)});
    }
    for (; old != folder_.entries.end(); ++old) forget(*old, path_of(old->name));
    folder_.entries = std::move(entries);
    return {};
  }

  /// It is gone, with all that was in it.
  void forget(Entry& entry, const std::string& path) {
    for (auto& inner : entry.entries) forget(inner, path + '/' + inner.name);
    if (entry.is_unlisted && entry.entries.empty() && !entry.is_ignored())
      entry.version.gap = Version::Gap::unreadable;
    note_departure(entry);
    if (entry.version.kind != Kind::absent) found.changes.push_back({path, entry.version, {}});
    found.is_dirty |= entry.version.kind != Kind::absent;
    entry = {.name = std::move(entry.name), .has_only_tracked = entry.has_only_tracked};
  }

  void examine(Entry& entry) {
    struct stat status{};
    if (::fstatat(file_.descriptor(), entry.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
      if (errno == ENOENT) forget(entry, path_of(entry.name));
      // In a folder that can be listed and not entered. It must not seem new later.
      else if (entry.version.kind == Kind::absent)
        entry.version = {Kind::special, Version::Gap::ignored};
      return;
    }
    const auto shape = shape_of(status);
    const bool is_same_kind = entry.version.kind == shape.kind;
    if (!is_same_kind || !has_same_rules_ ? is_to_ignore(entry, shape) : entry.is_ignored()) {
      take_ignored(entry, unread_version(status, Version::Gap::ignored));
      return;
    }
    if (shape.has_content() && status.st_size <= options_.max_file_bytes) bytes += status.st_size;
    const bool is_adopted =
        entry.is_ignored() || (folder_.is_unlisted && entry.version.kind == Kind::absent);
    if (!is_same_kind && !is_adopted) forget(entry, path_of(entry.name));
    if (!shape.has_content()) {
      take_shape(entry, shape, is_adopted);
    } else if (!is_unchanged(entry.stamp, stamp_of(status, now_))) {
      note_departure(entry);
      const bool was_just_written =
          options_.since_ns > 0 && nanoseconds(status.st_ctim) > options_.since_ns;
      if (is_adopted && was_just_written) entry.version = {shape.kind, Version::Gap::ignored};
      found.suspects.push_back({&entry, path_of(entry.name), is_adopted && !was_just_written});
    }
  }

  void note_departure(const Entry& entry) {
    if (entry.version.has_content() && entry.version.gap == Version::Gap::none)
      found.departed.push_back(entry.inode);
  }

  bool is_to_ignore(Entry& entry, const Version& shape) {
    using enum IgnoreRules::Verdict;
    if (std::ranges::contains(kNeverWatched, entry.name)) return true;
    const auto verdict = visit_.rules.judge(path_of(entry.name), shape.kind == Kind::folder);
    const bool is_watched = entry.version.kind == shape.kind && !entry.is_ignored();
    if (verdict == ignored && is_watched && options_.keeps_watched) {
      rules_ = 0;  // So that it is judged again.
      return false;
    }
    set(entry.has_only_tracked, verdict == only_tracked);
    return verdict == ignored;
  }

  /// Its content is not saved, but that it changed is told.
  void take_ignored(Entry& entry, const Version& version) {
    if (entry.version == version) return;
    if (entry.is_ignored()) {
      found.changes.push_back({path_of(entry.name), entry.version, version});
    } else if (entry.version.kind != version.kind) {
      forget(entry, path_of(entry.name));
    }
    entry = {std::move(entry.name), version};
    found.is_dirty = true;
  }

  void take_shape(Entry& entry, const Version& shape, bool is_adopted) {
    if (entry.version != shape) {
      if (!is_adopted) found.changes.push_back({path_of(entry.name), entry.version, shape});
      entry.is_unlisted |= is_adopted;
      set(entry.version, shape);
    }
    if (shape.kind == Kind::folder) later_.add({&entry, path_of(entry.name), visit_.rules});
  }

  const ScanOptions& options_;
  Visit& visit_;
  Entry& folder_;
  WorkList<Visit>& later_;
  std::int64_t now_ = real_time_ns();
  File file_;
  Stamp rules_ = 0;
  bool has_same_rules_ = false;
};

}  // namespace

Result<Scanned> scan(Entry& root, const ScanOptions& options) {
  Scanned all;
  std::mutex mutex;
  std::atomic<std::int64_t> entries = 0;
  std::atomic<std::int64_t> bytes = 0;
  SystemResult<> root_is_readable;
  WorkList<Visit> folders(kFoldersWorthSharing);
  root.version.kind = Kind::folder;
  folders.add({&root, options.folder, IgnoreRules::above(options.folder)});
  folders.run([&](Visit& visit) {
    if (entries > options.max_entries || bytes > options.max_bytes || options.stop.requested())
      return;
    FolderScan one(options, visit, folders);
    const auto read = one.run();
    if (visit.folder == &root) root_is_readable = read;
    entries += std::ssize(visit.folder->entries);
    bytes += one.bytes;
    const std::scoped_lock lock(mutex);
    all.is_dirty |= one.found.is_dirty;
    all.changes.append_range(std::views::as_rvalue(one.found.changes));
    all.departed.append_range(one.found.departed);
    all.suspects.append_range(std::views::as_rvalue(one.found.suspects));
  });
  if (options.stop.requested()) return fail(kAborted, "the run ended");
  if (!root_is_readable)
    return fail("UNREADABLE", "the folder cannot be read ({})",
                errno_text(root_is_readable.error()));
  if (entries > options.max_entries)
    return fail(kTooLarge, "the folder has over {} files that are not ignored",
                options.max_entries);
  if (bytes > options.max_bytes)
    return fail(kTooLarge, "the folder has over {} that is not ignored",
                size_text(options.max_bytes));
  return all;
}

}  // namespace rein
