#include "plugins/runs/snapshots/workspace.hpp"

#include <unistd.h>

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

}  // namespace

Workspace::Workspace(const SnapshotSettings& settings, std::string cwd, Shelf shelf)
    : settings_(settings),
      cwd_(std::move(cwd)),
      shelf_(std::move(shelf)),
      vault_(shelf_.path() / "vault.db") {}

bool Workspace::has_baseline() {
  if (std::exchange(has_loaded_, true)) return root_.has_value();
  root_ = load_entries(shelf_.path() / kEntriesFile);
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
  if (!has_baseline()) root_ = {.is_unlisted = true};
  auto scanned = scan(root_.value(),
                      {cwd_, real_path(settings_.home), settings_.max_entries,
                       settings_.max_bytes / 2, settings_.max_file_bytes, is_within_turn, stop});
  if (!scanned) {
    root_.reset();
    return fail(scanned.error());
  }
  WorkList<std::span<const Scanned::Suspect>> jobs(2);
  for (const auto part : scanned->suspects | std::views::chunk(kFilesPerJob)) jobs.add(part);
  std::mutex mutex;
  jobs.run([&](auto suspects) {
    auto changes = save(suspects, stop);
    const std::scoped_lock lock(mutex);
    scanned->changes.append_range(std::views::as_rvalue(changes));
  });
  if (scanned->is_dirty || !scanned->suspects.empty()) {
    // An older copy would tell the recovery from a crash the wrong story.
    if (!save_entries(shelf_.path() / kEntriesFile, root_.value()))
      ::unlink((shelf_.path() / kEntriesFile).c_str());
  }
  if (stop.requested()) return fail(kAborted, "the run ended");
  return net_changes(std::move(scanned->changes));
}

std::vector<Change> Workspace::save(std::span<const Scanned::Suspect> suspects, const Stop& stop) {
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
      if (!suspect.is_adopted) changes.push_back({suspect.path, entry.version, look.version});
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
  if (heeds_cap && vault_.size().value_or(0) + bytes > settings_.max_bytes) return false;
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

void Workspace::fit_store(std::vector<Digest> also_in_use) {
  constexpr std::int64_t kShareWorthALook = 100;
  if (stored_bytes_ == 0 || (has_fitted_ && stored_bytes_ < settings_.max_bytes / kShareWorthALook))
    return;
  stored_bytes_ = 0;
  has_fitted_ = true;
  // Well under the cap, so that the next command's files have room.
  if (vault_.size().value_or(0) > settings_.max_bytes / 4 * 3) {
    shelf_.if_alone([&] {
      const bool is_on_disk =
          has_baseline() && save_entries(shelf_.path() / kEntriesFile, root_.value());
      if (!is_on_disk) ::unlink((shelf_.path() / kEntriesFile).c_str());
      if (root_)
        for_each_entry(*root_,
                       [&](const Entry& entry) { also_in_use.push_back(entry.version.content); });
      std::ignore = vault_.shrink(settings_.max_bytes / 5 * 3, also_in_use);
    });
  }
  fit_shelves(settings_);
}

}  // namespace rein
