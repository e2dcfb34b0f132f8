#include "plugins/providers/sandbox/box.hpp"

#include "async/offload.hpp"
#include "base/environment.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "io/runtime_files.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/providers/sandbox/advice.hpp"
#include "plugins/providers/sandbox/caches.hpp"
#include "plugins/providers/sandbox/git/calls.hpp"
#include "plugins/providers/sandbox/worker/protocol.hpp"

namespace rein {
namespace {

/// By then the first request is on its way, and starting a worker no longer holds it up.
constexpr Duration kWarmUpDelay{30};
/// In the sandbox's own network, and above the range from which the kernel picks ports.
constexpr std::uint16_t kProxyPort = 63128;
constexpr int kMostTries = 4;

/// Puts the proxy in the place of the host's ways out.
void point_at_proxy(Environment& environment, std::uint16_t port, bool has_own_loopback) {
  std::erase_if(environment,
                [](const auto& each) { return lowered(each.first).ends_with("_proxy"); });
  for (const auto* name : {"SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY",
                           "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "TMP", "TEMP"})
    environment.erase(name);
  if (port == 0) return;
  for (const auto* name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"})
    environment[name] = formatted("http://127.0.0.1:{}", port);
  if (has_own_loopback)
    environment["no_proxy"] = environment["NO_PROXY"] = "localhost,127.0.0.1,::1,0.0.0.0";
  environment["NODE_USE_ENV_PROXY"] = "1";
}

}  // namespace

Box::Box(SandboxServices& services, Agent* agent, const std::string& workspace)
    : services_(services),
      workspace_(real_path(workspace)),
      tenant_(services.approvals, agent),
      files_(services.settings, workspace_),
      gate_(services, tenant_),
      broker_([this](const std::string& what) {
        tenant_.refuse("git", what, "The host would run it.",
                       formatted("git may not write {} in .git. Commits, branches, remotes and "
                                 "upstreams work. For more, repeat the "
                                 "call with sandbox_permissions.",
                                 what));
      }),
      stop_(services.scope.stop()) {}

void Box::close() {
  tenant_.leave();
  stop_.request({.kind = StopCause::kDisposed});
}

Task<> Box::live() {
  co_await Condition().wait(stop_.stop());
  co_await freed_.until([this] { return !is_busy_; });
  const bool keeps = services_.settings.keep_services;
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

Task<> Box::start_soon() {
  if (co_await sleep(kWarmUpDelay, stop_.stop())) std::ignore = co_await worker(false);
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
  const auto changed = co_await files_.refresh(grants, std::move(private_paths));
  if (!files_.writable(grants).empty()) broker_.set_repositories(files_.repositories());
  co_await drop_outdated(grants, changed);
  if (!confined_.contains(grants)) {
    auto started =
        enforcement_ ? co_await start(*enforcement_, grants) : co_await first_worker(grants);
    if (!started || enforcement_ == Enforcement::none) co_return started;
    confined_[grants] = *started;
  }
  auto worker = confined_[grants];
  const auto opened = enforcement_ == Enforcement::full ? co_await open_doors(*worker) : Result<>();
  co_return opened.transform([&] { return worker; });
}

Task<> Box::drop_outdated(PathGrants grants, std::vector<std::string> changed) {
  // After `git init`, a server that is already running is no more of a danger than that command
  // was.
  const bool has_lost_mount =
      !std::ranges::all_of(changed, [](auto& path) { return path.ends_with("/.git"); });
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
          has_lost_mount ? changed.front() + " was made or replaced" : "a grant ended";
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
  if (!settings.hosts.empty() || tenant_.can_be_asked()) {
    auto listener = new_socket(AF_INET);
    if (listen_at(listener, Address::loopback(0))) proxy_port_ = Address::of(listener).port();
    tasks_.spawn(serve_connections(std::move(listener),
                                   std::bind_front(&Box::serve_proxy_client, this), stop_.stop()));
  }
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
  WorkerLaunch launch{
      .spec = {.enforcement = enforcement,
               .keeps_services = settings.keep_services,
               .caps = settings.caps},
      .environment = own_environment(),
      .descriptors = {folder_->lock.descriptor()},
      .on_notice = [this](const std::string& cap) {
        tenant_.refuse("limit", cap, "Every process was ended.",
                       formatted("Its processes passed the cap of {}, and were all ended.", cap));
      }};
  emit(services_.scope, kChildEnvironment, launch.environment);
  if (enforcement != Enforcement::none) {
    if (const auto prepared = co_await confine(launch, grants); !prepared)
      co_return fail(prepared.error());
  }
  // Bubblewrap fails if a file goes between the planning of its mount and the mounting.
  auto started = co_await Worker::start(launch, stop_.stop());
  for (int tries = 1; !started && enforcement == Enforcement::full && tries < kMostTries; ++tries) {
    started = co_await Worker::start(launch, stop_.stop());
  }
  if (!started) co_return started;
  if (namespaces_.empty()) namespaces_ = (*started)->take_namespaces();
  tenant_.record(SandboxStarted{
      std::string(name_of(enforcement)),
      enforcement == Enforcement::none ? std::vector<std::string>{"/"} : files_.writable(grants)});
  if (enforcement == Enforcement::full) {
    for (const auto& port : settings.ports)
      std::ignore = co_await (*started)->publish(port.listener, port.inside);
  }
  co_return started;
}

Task<Result<>> Box::confine(WorkerLaunch& launch, const PathGrants& grants) {
  auto& [spec, environment, descriptors, on_notice] = launch;
  const auto& folder = folder_.value();
  const bool is_full = spec.enforcement == Enforcement::full;
  spec.tmp = folder.tmp();
  spec.proxy_port = proxy_port_;
  spec.namespaces = static_cast<int>(namespaces_.size());
  for (const auto& each : namespaces_) descriptors.push_back(each.descriptor());
  point_at_proxy(environment, is_full ? kProxyPort : proxy_port_, is_full);
  environment["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1";  // Mounts look like other file systems.
  environment["TMPDIR"] = is_full ? "/tmp" : spec.tmp;
  if (is_full)
    environment["PATH"] = folder.bin().string() + ':' +
                          (environment.contains("PATH") ? environment["PATH"] : "/usr/bin:/bin");

  const auto caches = services_.settings.home / "cache" / folder_key(workspace_);
  return offload(
      [&spec, &environment, &folder, caches, files = files_, grants, workspace = workspace_] {
        files.fill(spec, grants);
        redirect_caches(environment, caches, workspace);
        // The worker needs these wherever rein was unpacked, even under /tmp.
        auto needed = own_files();
        needed.insert(folder.bin());
        for (const auto& name : needed) {
          // A library may be named by a way through "..", and each folder on that way has to be
          // there.
          const auto path = real_path(name.substr(0, name.find("/bin/../")));
          const bool is_covered = is_within(path, "/tmp") || is_within_any(path, spec.hidden);
          if (is_covered && !is_within_any(path, spec.writable)) spec.readable.push_back(path);
        }
        spec.writable.push_back(caches);
        return Result<>();
      });
}

/// The parent listens on sockets of the sandbox's network, which outlast the worker that made them.
Task<Result<>> Box::open_doors(Worker& worker) {
  if (proxy_port_ == 0) {
    auto opened = co_await listen_inside(worker, Address::loopback(kProxyPort),
                                         std::bind_front(&Box::serve_proxy_client, this));
    if (opened)
      opened = co_await listen_inside(worker, Address::abstract(kBrokerSocket),
                                      std::bind_front(&GitBroker::serve, &broker_));
    if (!opened) co_return opened;
    proxy_port_ = kProxyPort;
  }
  for (const auto port : gate_.forwarded_ports()) {
    if (!forwarded_.insert(port).second) continue;
    const auto opened = co_await listen_inside(worker, Address::loopback(port),
                                               std::bind_front(&Gate::forward, &gate_, port));
    if (!opened) gate_.note_refusal({"localhost", port}, "A program in the sandbox has that port.");
  }
  co_return {};
}

Task<Result<>> Box::listen_inside(Worker& worker, Address address,
                                  std::function<Task<>(Socket&, Stop)> serve) {
  auto socket = co_await worker.open_socket(address.storage.ss_family);
  if (!socket) co_return fail(socket.error());
  if (const auto listening = listen_at(*socket, address); !listening) {
    co_return fail(kSandboxFailed, "A socket in the sandbox could not be opened: {}.",
                   errno_text(listening.error()));
  }
  tasks_.spawn(serve_connections(std::move(*socket), std::move(serve), stop_.stop()));
  co_return {};
}

}  // namespace rein
