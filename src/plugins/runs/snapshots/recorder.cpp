#include "plugins/runs/snapshots/recorder.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostLoggedPaths = 1000;
/// The clock of files lags ours by up to a tick, and a run shows life only so often.
constexpr std::int64_t kSlackBeforeNs = 20'000'000;
constexpr std::int64_t kSlackAfterNs = 500'000'000;

/// No process outlives its run, so a path that changed well after the crash is not the call's.
std::vector<Change> made_during(const OpenCall& call, std::vector<Change> changes) {
  std::erase_if(changes, [&](Change& change) {
    struct stat status{};
    if (change.after.kind == Version::Kind::absent || ::lstat(change.path.c_str(), &status) != 0)
      return false;
    const auto changed = nanoseconds(status.st_ctim);
    if (changed > call.alive_ns + kSlackAfterNs && change.after.has_content())
      change.after.gap = Version::Gap::after_crash;
    return changed < call.began_ns - kSlackBeforeNs;
  });
  return changes;
}

std::string unusable(const Error& error) {
  return formatted("the store of snapshots cannot be used ({})", error.message);
}

}  // namespace

std::string recover_crashed_calls(Workspace& workspace) {
  const auto others = CallMark::collect(workspace.shelf().path());
  std::optional<Result<std::vector<Change>>> since;
  for (const auto& call : others.crashed) {
    std::vector<Change> changes;
    for (const auto& [path, before] : call.files)
      changes.push_back({path, before, workspace.look_at_one(path, {}).version});
    if (call.is_command && !since)
      since = workspace.has_baseline() ? workspace.look_at_all(true, {})
                                       : fail(kAborted, "the run crashed");
    if (call.is_command && since.value()) changes.append_range(*since.value());
    const auto blind_because =
        call.is_command && !since.value() ? since.value().error().message : "";
    std::ignore = workspace.vault().record(
        call.turn, made_during(call, net_changes(std::move(changes))), blind_because);
  }
  return others.busy_session;
}

void Recorder::begin_turn(RecordedTurn turn) {
  turn_ = std::move(turn);
  is_within_turn_ = has_recorded_blindness_ = false;
  written_.clear();
  blind_because_.clear();
}

Workspace* Recorder::workspace() {
  if (workspace_ || !blind_because_.empty()) return workspace_ ? &*workspace_ : nullptr;
  cwd_ = real_path(cwd_);
  auto shelf = Shelf::hold(settings_, cwd_);
  if (!shelf) {
    blind_because_ = unusable(shelf.error());
    return nullptr;
  }
  auto& made = workspace_.emplace(settings_, cwd_, std::move(*shelf));
  recover_crashed_calls(made);
  mark_.emplace(made.shelf().path());
  return &made;
}

std::vector<Change> Recorder::look_at_all() {
  auto* folder = workspace();
  if (!folder || !blind_because_.empty()) return {};
  auto changes = folder->look_at_all(std::exchange(is_within_turn_, true), stop_);
  if (!changes) blind_because_ = changes.error().message;
  return std::move(changes).value_or(std::vector<Change>());
}

void Recorder::catch_up() {
  look_at_all();
  for (auto& [path, look] : written_) look = workspace_.value().look_at_one(path, look);
  fit_store();
}

void Recorder::open_call(bool is_command) {
  if (!call_) call_ = {.turn = turn_, .began_ns = real_time_ns()};
  call_->is_command |= is_command;
}

void Recorder::before_write(const std::string& path) {
  open_call(false);
  auto* folder = workspace();
  if (!folder) return;
  // With the folders that the write will make.
  for (std::filesystem::path each = path; each.has_relative_path(); each = each.parent_path()) {
    const auto look = folder->look_at_one(each, written_.contains(each) ? written_[each] : Look());
    if (each != path && look.version.kind != Version::Kind::absent) break;
    written_[each] = look;
    call_.value().files.emplace(each, look.version);
  }
  mark_.value().open(call_.value());
}

void Recorder::before_command() {
  open_call(true);
  for (const auto& [path, look] : written_) call_.value().files.emplace(path, look.version);
  if (mark_) mark_->open(call_.value());
}

void Recorder::show_life() const {
  if (mark_) mark_->show_life();
}

std::optional<FilesChanged> Recorder::after_call() {
  const auto call = std::exchange(call_, std::nullopt);
  if (!call) return std::nullopt;
  auto changes = call->is_command ? look_at_all() : std::vector<Change>();
  for (const auto& [path, before] : call->files) {
    auto& look = written_[path] = workspace_.value().look_at_one(path, written_[path]);
    changes.push_back({path, before, look.version});
  }
  changes = net_changes(std::move(changes));

  auto blind_because = call->is_command || !workspace_ ? blind_because_ : "";
  const bool is_newly_blind =
      !blind_because.empty() && !std::exchange(has_recorded_blindness_, true);
  if (workspace_ && (!changes.empty() || is_newly_blind)) {
    const auto recorded = workspace_->vault().record(turn_, changes, blind_because);
    if (!recorded) blind_because = unusable(recorded.error());
  }
  if (mark_) mark_->close();
  fit_store();

  FilesChanged event;
  for (const auto& change : call->is_command ? changes : std::vector<Change>()) {
    const bool is_file = change.before.has_content() || change.after.has_content();
    if (is_file && ++event.count <= kMostLoggedPaths)
      event.paths.push_back(shown_path(change.path, cwd_));
  }
  if (!blind_because.empty() && std::exchange(told_, blind_because) != blind_because)
    event.blind_because = blind_because;
  if (event.count == 0 && event.blind_because.empty()) return std::nullopt;
  return event;
}

void Recorder::fit_store() {
  if (!workspace_) return;
  std::vector<Digest> in_use;
  in_use.reserve(written_.size());
  for (const auto& [path, look] : written_) in_use.push_back(look.version.content);
  workspace_->fit_store(std::move(in_use));
}

}  // namespace rein
