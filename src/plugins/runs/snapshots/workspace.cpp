#include "plugins/runs/snapshots/workspace.hpp"

#include <unistd.h>

#include <set>

#include "base/compression.hpp"
#include "base/paths.hpp"
#include "base/work_list.hpp"

namespace rein {
namespace {

constexpr const char* kEntriesFile = "entries";
constexpr std::size_t kFilesPerJob = 1024;
constexpr std::size_t kBytesPerTransaction = 8U << 20U;

bool needs_storing(const Look& look, const Version& last) {
  const bool is_stored =
      last.has_content() && last.gap == Version::Gap::none && last.content == look.version.content;
  return look.version.has_content() && look.version.gap == Version::Gap::none && !is_stored;
}

void copy_by_link(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::error_code error;
  if (::link(from.c_str(), to.c_str()) != 0) copy_file(from, to, error);
}

/// `looked_ns` is the time of the look before this one, or 0.
Change change_of(const Scanned::Suspect& suspect, const Look& look, const Scanned& scanned,
                 std::int64_t looked_ns) {
  Change change{suspect.path, suspect.entry->version, look.version};
  if (change.before.gap == Version::Gap::none && look.version.gap == Version::Gap::none &&
      looked_ns > 0 && !std::ranges::binary_search(scanned.departed, look.inode) &&
      is_only_name_of_older(suspect.path, looked_ns))
    change.before.gap = Version::Gap::moved_in;
  return change;
}

}  // namespace

Workspace::Workspace(const SnapshotSettings& settings, std::string cwd, Shelf shelf)
    : settings_(settings),
      cwd_(std::move(cwd)),
      shelf_(std::move(shelf)),
      vault_(shelf_.path() / "vault.db") {}

void Workspace::take_baseline(std::filesystem::path file, std::int64_t taken_ns) {
  entries_file_ = std::move(file);
  looked_ns_ = taken_ns;
  has_loaded_ = false;
}

void Workspace::take_latest_baseline(const std::filesystem::path& file) {
  copy_by_link(shelf_.path() / kEntriesFile, file);
  take_baseline(file, 0);
}

void Workspace::keep_entries() {
  // An older copy would name content that is gone, or tell a recovery the wrong story.
  const auto latest = shelf_.path() / kEntriesFile;
  ::unlink(latest.c_str());
  if (root_ && save_entries(entries_file_, *root_)) {
    copy_by_link(entries_file_, latest);
  } else {
    ::unlink(entries_file_.c_str());
  }
}

bool Workspace::has_baseline() {
  if (std::exchange(has_loaded_, true)) return root_.has_value();
  root_ = load_entries(entries_file_);
  if (root_ && !vault_.exists()) {
    bool names_content = false;
    for_each_entry(*root_, [&](const Entry& entry) {
      names_content |= entry.version.has_content() && !entry.is_ignored();
    });
    if (names_content) root_.reset();
  }
  return root_.has_value();
}

Result<std::vector<Change>> Workspace::look_at_all(bool is_within_turn, const Stop& stop) {
  if (cwd_ == "/" || cwd_ == real_path(with_home("~")))
    return fail(kTooLarge, "the working folder is {}",
                std::string_view(cwd_ == "/" ? "/" : "your home"));
  if (!has_baseline() || !is_within_turn) looked_ns_ = 0;
  if (!root_) root_ = {.is_unlisted = true};
  const auto began = real_time_ns();
  auto scanned = scan(root_.value(), {cwd_, real_path(settings_.home), settings_.max_entries,
                                      settings_.max_bytes / 2, settings_.max_file_bytes,
                                      is_within_turn, looked_ns_, stop});
  if (!scanned) {
    root_.reset();
    return fail(scanned.error());
  }
  std::ranges::sort(scanned->departed);
  WorkList<std::span<const Scanned::Suspect>> jobs(2);
  for (const auto part : scanned->suspects | std::views::chunk(kFilesPerJob)) jobs.add(part);
  std::mutex mutex;
  jobs.run([&](auto suspects) {
    auto changes = save(suspects, *scanned, stop);
    const std::scoped_lock lock(mutex);
    scanned->changes.append_range(std::views::as_rvalue(changes));
  });
  looked_ns_ = began;
  if (scanned->is_dirty || !scanned->suspects.empty()) keep_entries();
  if (stop.requested()) return fail(kAborted, "the run ended");
  return net_changes(std::move(scanned->changes));
}

std::vector<Change> Workspace::save(std::span<const Scanned::Suspect> suspects,
                                    const Scanned& scanned, const Stop& stop) {
  std::vector<Change> changes;
  while (!suspects.empty() && !stop.requested()) {
    std::vector<Look> looks;
    std::vector<Vault::Object> objects;
    for (std::size_t bytes = 0;
         looks.size() < suspects.size() && bytes < kBytesPerTransaction && !stop.requested();) {
      const auto& suspect = suspects[looks.size()];
      auto& look = looks.emplace_back(look_at(suspect.path, settings_.max_file_bytes));
      if (needs_storing(look, suspect.entry->version))
        objects.push_back({look.version.content, compressed(look.bytes)});
      bytes += std::exchange(look.bytes, {}).size();
    }
    const bool is_stored = store(objects, true);
    for (auto [suspect, look] : std::views::zip(suspects, looks)) {
      auto& entry = *suspect.entry;
      if (!is_stored && needs_storing(look, entry.version)) {
        look.version.gap = Version::Gap::no_room;
        look.stamp = 0;
      }
      if (!suspect.is_adopted && !entry.version.is_like(look.version))
        changes.push_back(change_of(suspect, look, scanned, looked_ns_));
      entry.inode = look.inode;
      entry.version = look.version;
      entry.stamp = look.version.has_content() ? look.stamp : 0;
    }
    suspects = suspects.subspan(looks.size());
  }
  return changes;
}

bool Workspace::store(const std::vector<Vault::Object>& objects, bool heeds_cap) {
  if (objects.empty()) return true;
  std::int64_t bytes = 0;
  for (const auto& object : objects) bytes += std::ssize(object.frame);
  const std::scoped_lock lock(vault_mutex_);
  stored_bytes_ += bytes;
  // The rest is for the journal and the entries.
  if (heeds_cap && vault_.size().value_or(0) + bytes > settings_.max_bytes / 10 * 9) return false;
  return vault_.put(objects).has_value();
}

Look Workspace::look_at_one(const std::string& path, const Look& last) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0 &&
      is_unchanged(last.stamp, stamp_of(status, real_time_ns())))
    return last;
  auto look = look_at(path, kLargestSavedFile);
  if (needs_storing(look, last.version) &&
      !store({{look.version.content, compressed(look.bytes)}}, false)) {
    look.version.gap = Version::Gap::no_room;
    look.stamp = 0;
  }
  return {look.version, look.stamp};
}

void Workspace::fit_store(const std::map<std::string, Look>& also_in_use) {
  constexpr std::int64_t kShareWorthALook = 100;
  if (stored_bytes_ == 0 || (has_fitted_ && stored_bytes_ < settings_.max_bytes / kShareWorthALook))
    return;
  stored_bytes_ = 0;
  has_fitted_ = true;
  // Well under the cap, so that the next command's files have room.
  if (vault_.size().value_or(0) > settings_.max_bytes / 3 * 2) {
    shelf_.if_alone([&] {
      std::vector<Digest> in_use;
      if (has_baseline())
        for_each_entry(root_.value(),
                       [&](const Entry& entry) { in_use.push_back(entry.version.content); });
      for (const auto& [path, look] : also_in_use) in_use.push_back(look.version.content);
      keep_entries();
      std::ignore = vault_.shrink(settings_.max_bytes / 5 * 3, in_use);
    });
  }
  fit_shelves(settings_);
}

void add_changes_of(const std::map<std::string, Version>& files, Workspace& workspace,
                    std::map<std::string, Look>& looks, std::vector<Change>& changes) {
  std::set<std::string> moved_in;
  std::erase_if(changes, [&](const Change& change) {
    if (change.before.gap == Version::Gap::moved_in) moved_in.insert(change.path);
    return files.contains(change.path);
  });
  for (const auto& [path, version] : files) {
    auto before = version;
    const auto& look = looks[path] = workspace.look_at_one(path, looks[path]);
    if (moved_in.contains(path)) before.gap = Version::Gap::moved_in;
    if (!before.is_like(look.version)) changes.push_back({path, before, look.version});
  }
}

}  // namespace rein
