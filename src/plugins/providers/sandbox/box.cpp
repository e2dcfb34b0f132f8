#include "plugins/providers/sandbox/box.hpp"

#include "async/offload.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/providers/sandbox/advice.hpp"
#include "plugins/providers/sandbox/launch_plan.hpp"
#include "plugins/providers/sandbox/worker/protocol.hpp"

namespace rein {
namespace {

/// By then the first request is on its way, and starting a worker no longer holds it up.
constexpr Duration kWarmUpDelay{30};
constexpr int kMostTries = 4;

}  // namespace

Box::Box(SandboxServices& services, Agent* agent, const std::string& workspace, bool is_main)
    : services_(services),
      workspace_(real_path(workspace)),
      is_main_(is_main),
      tenant_(services.approvals, agent),
      files_(services.settings, agent, workspace_),
      gate_(services, tenant_),
      broker_([this](const std::string& what) {
        tenant_.refuse("git", what, "The host would run it.",
                       formatted("git may not write {} in .git. Commits, branches, remotes and "
                                 "upstreams work. For more, repeat the "
                                 "call with sandbox_permissions.",
                                 what));
      }),
      stop_(services.scope.stop()),
      doors_(gate_, broker_, services.http, tasks_, stop_.stop()) {}

PathGrants Box::path_grants() {
  PathGrants grants{tenant_.granted(Right::read), tenant_.granted(Right::write),
                    tenant_.is_read_only()};
  if (auto* agent = tenant_.agent()) {
    ProtectedPaths paths{*agent};
    emit(agent->scope(), kProtectedPaths, paths);
    for (const auto& path : files_.lineage().places_of(paths.all)) {
      if (std::error_code error; std::filesystem::exists(path, error)) grants.guarded.insert(path);
    }
  }
  return grants;
}

void Box::close() {
  tenant_.leave();
  stop_.request({.kind = StopCause::kDisposed});
}

Task<> Box::live() {
  co_await Condition().wait(stop_.stop());
  co_await freed_.until([this] { return !is_busy_; });
  const bool keeps = keeps_services();
  superseded_.merge(confined_);
  for (const auto& [grants, worker] : superseded_) co_await retire(worker, keeps);
  if (unconfined_) co_await retire(unconfined_, keeps);
  co_await tasks_.drain();
  if (folder_ && !has_kept_)
    std::ignore = co_await offload([this] { return remove_tree(folder_->path), Result<>(); });
}

Task<> Box::retire(std::shared_ptr<Worker> worker, bool keeps_services) {
  if (!keeps_services || !co_await worker->has_processes()) co_return co_await worker->close();
  has_kept_ = true;
  services_.scope.report(
      {.message =
           formatted("Services are still running. To end them: kill -- -{}", worker->pid())});
  co_await worker->abandon();
}

void Box::warm_up() {
  if (!std::exchange(is_warm_, true) && !stop_.stop().requested()) tasks_.spawn(start_soon());
}

void Box::review() {
  const bool has_workers = !confined_.empty() || !superseded_.empty();
  if (!has_workers || !tenant_.is_read_only() || stop_.stop().requested()) return;
  hurry();
  tasks_.spawn(start_soon());
}

void Box::hurry() {
  if (!std::exchange(is_hurried_, true)) hurried_.notify();
}

Task<> Box::start_soon() {
  const Deadline delay(kWarmUpDelay, stop_.stop());
  co_await hurried_.until([this] { return is_hurried_; }, delay.stop());
  if (!stop_.stop().requested()) std::ignore = co_await worker(false);
}

Task<Box::Started> Box::worker(bool has_full_access) {
  co_await freed_.until([this] { return !is_busy_; });
  if (stop_.stop().requested()) co_return fail(kAborted, "The session is closing.");
  is_busy_ = true;
  const bool is_off = has_full_access || enforcement() == Enforcement::none;
  auto started = co_await guarded([&] { return is_off ? unconfined_worker() : confined_worker(); });
  is_busy_ = false;
  freed_.notify();
  if (!started && tenant_.agent() && !stop_.stop().requested())
    tenant_.agent()->cancel({StopCause::kFailure, started.error().message}, Queued::keep);
  co_return started;
}

Task<Box::Started> Box::unconfined_worker() {
  if (unconfined_ && unconfined_->is_alive()) co_return unconfined_;
  if (const auto dead = std::exchange(unconfined_, nullptr)) co_await dead->close();
  auto started = co_await start(Enforcement::none, {});
  if (started) unconfined_ = *started;
  co_return started;
}

Task<Box::Started> Box::confined_worker() {
  const auto grants = path_grants();
  std::vector<std::string> private_paths{services_.settings.home};
  emit(services_.scope, kPrivatePaths, private_paths);
  // What runs already is left to run, or a socket of any other program would end it.
  if (files_.sees_new_socket(grants)) superseded_.merge(confined_);
  const auto changed = co_await files_.refresh(grants, std::move(private_paths));
  broker_.set_repositories(files_.writable(grants).empty() ? std::set<std::string>()
                                                           : files_.repositories());
  co_await drop_outdated(grants, changed);
  if (!files_.problem().empty()) co_return fail(kSandboxFailed, "{}", files_.problem());
  if (!confined_.contains(grants)) {
    auto started =
        enforcement_ ? co_await start(*enforcement_, grants) : co_await first_worker(grants);
    if (!started || enforcement_ == Enforcement::none) co_return started;
    confined_[grants] = *started;
  }
  auto worker = confined_[grants];
  const auto opened =
      enforcement_ == Enforcement::full ? co_await doors_.open_inside(*worker) : Result<>();
  co_return opened.transform([&] { return worker; });
}

Task<> Box::drop_outdated(PathGrants grants, std::vector<std::string> changed) {
  // After `git init`, a server that is already running is no more of a danger than that command
  // was.
  const bool has_lost_mount = !std::ranges::all_of(
      changed, [](auto& path) { return path.ends_with("/.git") || path.ends_with("/.git/HEAD"); });
  if (!changed.empty()) superseded_.merge(confined_);
  const auto is_outdated = [&](const auto& entry) {
    return has_lost_mount || !entry.second->is_alive() || !grants.includes(entry.first);
  };
  std::vector<std::shared_ptr<Worker>> outdated;
  const auto take = [&](const auto& entry) {
    return is_outdated(entry) && outdated.emplace_back(entry.second);
  };
  std::erase_if(confined_, take);
  std::erase_if(superseded_, take);
  for (const auto& worker : outdated) {
    if (co_await worker->has_processes()) {
      const auto cause =
          has_lost_mount ? changed.front() + " was made or replaced" : "the rights were narrowed";
      tenant_.refuse(
          "limit", "background processes", formatted("They were ended because {}.", cause),
          formatted("What ran in the background was ended, because {}. Start it again.", cause));
    }
    co_await worker->close();
  }
}

/// Settles how this session is confined.
Task<Box::Started> Box::first_worker(PathGrants grants) {
  const auto& settings = services_.settings;
  auto started = co_await start(Enforcement::full, grants);
  if (started) enforcement_ = Enforcement::full;
  if (started || started.error().code != kSandboxFailed) co_return started;
  if (tenant_.agent() &&
      std::ranges::contains(settings.optional_for, tenant_.agent()->options().model.provider)) {
    enforcement_ = Enforcement::none;
    co_return co_await unconfined_worker();
  }

  const auto advice = why_not_full(started.error().message) + '\n' + what_lapses();
  const ApprovalAsked question{
      .right = Right::partial_sandbox, .target = "this machine", .detail = advice};
  if (!settings.allow_partial && tenant_.granted(Right::partial_sandbox).empty() &&
      !co_await tenant_.agrees_to(question, stop_.stop())) {
    co_return fail(kSandboxFailed, "{}\nTo accept that, pass --allow-partial-sandbox.", advice);
  }
  gate_.withhold_credentials();
  if (!settings.hosts.empty() || tenant_.can_be_asked()) doors_.open_on_host();
  started = co_await start(Enforcement::partial, grants);
  if (started) enforcement_ = Enforcement::partial;
  co_return started.transform_error([](const Error& error) {
    return Error{error.code, formatted("Not even the partial sandbox can be set up ({}). Inside a "
                                       "container that you can afford to lose, "
                                       "pass --sandbox danger-full-access.",
                                       error.message)};
  });
}

Task<Box::Started> Box::start(Enforcement enforcement, PathGrants grants) {
  const auto& settings = services_.settings;
  if (!folder_) {
    auto made = co_await offload([&] { return SessionFolder::create(settings.home / "tmp"); });
    if (!made) co_return fail("STORAGE", "{}.", made.error().message);
    folder_ = std::move(*made);
  }
  auto launch = co_await plan_launch(services_, {.enforcement = enforcement,
                                                 .workspace = workspace_,
                                                 .files = files_,
                                                 .grants = grants,
                                                 .folder = folder_.value(),
                                                 .namespaces = namespaces_,
                                                 .proxy_port = doors_.proxy_port(),
                                                 .keeps_services = keeps_services()});
  if (!launch) co_return fail(launch.error());
  launch->on_notice = [this](const std::string& cap) {
    tenant_.refuse("limit", cap, "Every process was ended.",
                   formatted("Its processes passed the cap of {}, and were all ended.", cap));
  };
  // Bubblewrap fails if a file goes between the planning of its mount and the mounting.
  auto started = co_await Worker::start(*launch, stop_.stop());
  for (int tries = 1; !started && enforcement == Enforcement::full && tries < kMostTries; ++tries) {
    started = co_await Worker::start(*launch, stop_.stop());
  }
  if (!started) co_return started;
  if (namespaces_.empty()) namespaces_ = (*started)->take_namespaces();
  tenant_.record(SandboxStarted{
      std::string(name_of(enforcement)),
      enforcement == Enforcement::none ? std::vector<std::string>{"/"} : files_.writable(grants)});
  if (enforcement == Enforcement::full && is_main_) {
    for (const auto& port : settings.ports)
      std::ignore = co_await (*started)->publish(port.listener, port.inside);
  }
  co_return started;
}

}  // namespace rein
