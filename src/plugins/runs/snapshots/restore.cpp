#include "plugins/runs/snapshots/restore.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/ids.hpp"
#include "base/paths.hpp"
#include "plugins/runs/snapshots/workspace.hpp"

namespace rein {
namespace {

using Kind = Version::Kind;
using Action = FileStep::Action;

constexpr std::string_view kChangedSince = "it has changed since";
constexpr std::string_view kLeft = "LEFT";

bool is_as_expected(const Change& move, const Version& now) {
  // A rewind that was cut short leaves a folder open, or a path empty between two kinds.
  return now.is_like(move.before) ||
         (now.kind == Kind::absent && move.before.kind != move.after.kind) ||
         (now.kind == Kind::folder && move.before.kind != Kind::folder &&
          move.after.kind == Kind::folder && now.mode == S_IRWXU);
}

FileStep step_for(const Change& move, const Version& now) {
  const auto& [path, from, to, was_shared] = move;
  const auto leave = [](std::string_view why) {
    return FileStep{"", Action::leave, std::string(why)};
  };
  if (now.is_like(to))
    return leave(was_shared ? "you or a job changed it during the turn" : "it is so already");
  for (const auto gap : {to.gap, from.gap}) {
    const bool is_lost = now.kind == Kind::absent && to.gap != Version::Gap::none;
    if (gap != Version::Gap::none)
      return leave((is_lost ? "gone; " : "") + std::string(gap_text(gap)));
  }
  if (to.kind == Kind::special) return leave("a socket, pipe or device cannot be saved");
  if (!is_as_expected(move, now)) return leave(kChangedSince);
  auto action = now.kind == Kind::absent ? Action::create : Action::restore;
  if (to.kind == Kind::absent) action = Action::remove;
  return {"", action, was_shared ? "only to where you or a job changed it during the turn" : ""};
}

/// A descriptor that needs no permission takes no `fchmod`, but its name under /proc does.
SystemResult<> set_mode(const File& file, mode_t mode) {
  return checked(
      ::chmod(("/proc/self/fd/" + std::to_string(file.descriptor())).c_str(), mode & ALLPERMS));
}

/// One path, by way of its folder, so that no link can come between a look and a change.
class Place {
 public:
  Place(Place&&) = default;
  Place& operator=(Place&&) = delete;
  ~Place() {
    if (folder_ && closed_mode_) std::ignore = set_mode(folder_, *closed_mode_);
  }

  /// A folder of this user's that is read-only is opened up for as long as the result lives.
  static Result<Place> of(const std::string& path) {
    const auto slash = path.rfind('/');
    auto folder = open_folder(path.substr(0, slash), O_PATH);
    if (folder) return Place(std::move(*folder), path.substr(slash + 1));
    if (folder.error() != ENOENT && folder.error() != ELOOP && folder.error() != ENOTDIR)
      return failed(folder.error());
    return fail(kLeft, "its folder is gone, or is now a link");
  }

  Result<> remove(Kind kind) const {
    const auto removed = checked(
        ::unlinkat(folder_.descriptor(), name_.c_str(), kind == Kind::folder ? AT_REMOVEDIR : 0));
    if (!removed && removed.error() == ENOTEMPTY) return fail(kLeft, "other files are in it");
    return removed ? Result<>() : failed(removed.error());
  }

  /// Open to its owner, so that it can be filled.
  Result<> make_folder() const {
    const auto made = checked(::mkdirat(folder_.descriptor(), name_.c_str(), S_IRWXU));
    if (made) give_to_owner(name_, owner());
    return made ? Result<>() : failed(made.error());
  }

  /// By a rename, so that a crash leaves the old content or the new, and a hard link is not
  /// written through.
  Result<> put(const Version& version, const std::string& bytes) const {
    const auto draft = ".rein-" + random_id();
    const int folder = folder_.descriptor();
    SystemResult<> made;
    if (version.kind == Kind::link) {
      made = checked(::symlinkat(bytes.c_str(), folder, draft.c_str()));
    } else {
      const File file(::openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               S_IRUSR | S_IWUSR));
      made = checked(file.descriptor()).and_then([&] { return file.write(bytes); });
      if (made) ::fchmod(file.descriptor(), version.mode);
    }
    if (made) give_to_owner(draft, owner());
    made = made.and_then(
        [&] { return checked(::renameat(folder, draft.c_str(), folder, name_.c_str())); });
    if (!made) ::unlinkat(folder, draft.c_str(), 0);
    return made ? Result<>() : failed(made.error());
  }

  static std::unexpected<Error> failed(int number) {
    return fail("RESTORE", "{}", errno_text(number));
  }

 private:
  Place(File folder, std::string name) : folder_(std::move(folder)), name_(std::move(name)) {
    struct stat status{};
    ::fstat(folder_.descriptor(), &status);
    if ((status.st_mode & S_IWUSR) == 0 && set_mode(folder_, status.st_mode | S_IWUSR))
      closed_mode_ = status.st_mode;
  }

  /// Of the file that is replaced, or else of the folder.
  struct stat owner() const {
    struct stat status{};
    if (::fstatat(folder_.descriptor(), name_.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        S_ISDIR(status.st_mode))
      ::fstat(folder_.descriptor(), &status);
    return status;
  }

  /// It matters when root works in somebody else's folder.
  void give_to_owner(const std::string& name, const struct stat& owner) const {
    std::ignore = ::fchownat(folder_.descriptor(), name.c_str(), owner.st_uid, owner.st_gid,
                             AT_SYMLINK_NOFOLLOW);
  }

  File folder_;
  std::string name_;
  std::optional<mode_t> closed_mode_;
};

Result<> set_folder_mode(const std::string& path, mode_t mode) {
  const auto set = open_folder(path, O_PATH).and_then([&](const File& folder) {
    struct stat status{};
    ::fstat(folder.descriptor(), &status);
    return set_mode(folder, mode | (status.st_mode & (S_ISGID | S_ISVTX)));
  });
  return set ? Result<>() : Place::failed(set.error());
}

/// What is there now, if the move may replace it.
Result<Version> present_version(const Change& move) {
  const auto now = look_at(move.path, kLargestSavedFile).version;
  return is_as_expected(move, now) ? Result<Version>(now) : fail(kLeft, "{}", kChangedSince);
}

/// A folder that is to go or to change may be closed, with entries that have to go first.
Result<> open_up(const Change& move, Vault& /*vault*/) {
  if (move.before.kind != Kind::folder || (move.before.mode & S_IRWXU) == S_IRWXU) return {};
  return present_version(move).and_then([&](const Version& now) {
    return now.kind == Kind::folder ? set_folder_mode(move.path, now.mode | S_IRWXU) : Result<>();
  });
}

Result<> clear(const Change& move, Vault& vault) {
  const auto& to = move.after;
  if (move.before.kind == to.kind || move.before.kind == Kind::absent) return {};
  const auto now =
      move.before.kind == Kind::folder ? look_at(move.path, 0).version : present_version(move);
  if (!now) return fail(now.error());
  if (now->kind != move.before.kind) return {};
  // Nothing goes unless it can be brought back, and what takes its place is there.
  for (const auto& version : {*now, to}) {
    if (const auto kept = version.has_content() ? vault.get(version.content) : ""; !kept)
      return fail(kLeft, "{}", kept.error().message);
  }
  return Place::of(move.path).and_then([&](const Place& place) { return place.remove(now->kind); });
}

Result<> fill(const Change& move, Vault& vault) {
  const auto& to = move.after;
  if (to.kind == Kind::absent) return {};
  const auto place = Place::of(move.path);
  if (!place) return fail(place.error());
  if (to.kind == Kind::folder)
    return look_at(move.path, 0).version.kind == Kind::folder ? Result<>() : place->make_folder();
  const auto bytes = vault.get(to.content);
  if (!bytes) return fail(kLeft, "{}", bytes.error().message);
  return present_version(move).and_then([&](const Version&) { return place->put(to, *bytes); });
}

Result<> close_up(const Change& move, Vault& /*vault*/) {
  return move.after.kind == Kind::folder ? set_folder_mode(move.path, move.after.mode) : Result<>();
}

}  // namespace

std::vector<FileStep> plan_steps(const std::vector<Change>& moves, const std::string& cwd) {
  std::vector<FileStep> steps;
  std::vector<std::string> closed_folders;
  for (const auto& move : moves) {
    auto now =
        look_at(move.path, move.before.gap == Version::Gap::none ? kLargestSavedFile : 0).version;
    // It can be looked at only once its folder has been opened up.
    if (now.gap == Version::Gap::unreadable && is_within_any(move.path, closed_folders))
      now = move.before;
    if (now.kind == Kind::folder && (now.mode & S_IXUSR) == 0) closed_folders.push_back(move.path);
    auto& step = steps.emplace_back(step_for(move, now));
    const bool is_folder =
        (move.after.kind == Kind::absent ? move.before : move.after).kind == Kind::folder;
    step.path = shown_path(move.path, cwd) + (is_folder ? "/" : "");
  }
  return steps;
}

std::vector<FileStep> take_steps(const std::vector<Change>& moves, std::vector<FileStep> planned,
                                 Vault& vault) {
  struct Pass {
    Result<> (*work)(const Change&, Vault&);
    bool is_deepest_first;
  };
  for (const auto [work, is_deepest_first] :
       {Pass{&open_up, false}, Pass{&clear, true}, Pass{&fill, false}, Pass{&close_up, true}}) {
    for (std::size_t i = 0; i < moves.size(); ++i) {
      const auto at = is_deepest_first ? moves.size() - 1 - i : i;
      auto& step = planned[at];
      if (step.action == Action::leave || step.action == Action::fail) continue;
      const auto done = work(moves[at], vault);
      if (!done)
        step = {step.path, done.error().code == kLeft ? Action::leave : Action::fail,
                done.error().message};
    }
  }
  return planned;
}

}  // namespace rein
