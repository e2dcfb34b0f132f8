#include "plugins/providers/sandbox/plugin.hpp"

#include "base/ids.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/providers/sandbox/advice.hpp"
#include "plugins/providers/sandbox/confine/landlock.hpp"
#include "plugins/providers/sandbox/providers.hpp"
#include "seams/llm.hpp"
#include "seams/prompt.hpp"
#include "seams/tools.hpp"
#include "session/run_events.hpp"

namespace rein {
namespace {

constexpr Seq kEventsOfALongReply = 50;

/// The words of bubblewrap and of unshare. They only choose a hint.
bool tells_of_refused_mount(std::string_view output) {
  return output.contains("Failed to make / slave") ||
         output.contains("cannot change root filesystem propagation");
}

std::unexpected<Error> only_reading() {
  return fail(kDenied, "You can only read for now, and nobody can approve more.");
}

using Boxes = std::map<std::string, std::shared_ptr<Box>>;

class FreshBox final : public FreshSandbox {
 public:
  /// `box` is null if nothing is confined.
  FreshBox(Boxes& boxes, std::shared_ptr<Box> box) : boxes_(boxes) {
    if (box) boxes_[id_] = std::move(box);
  }

  Actor actor() const override { return {id_}; }
  Task<> close() override {
    const auto node = boxes_.extract(id_);
    if (!node) co_return;
    node.mapped()->close();
    co_await node.mapped()->live();
  }

 private:
  Boxes& boxes_;
  std::string id_ = random_id();
};

class Sandboxes final : public Sandbox {
 public:
  explicit Sandboxes(SandboxServices services) : services_(std::move(services)) {
    auto& scope = services_.scope;
    scope.on(kAgentCreated, [this](Agent& agent) {
      if (is_in_use_) open_box(agent);
    });
    scope.on(kAgentDisposed, [this](Agent& agent) {
      const auto node = boxes_.extract(agent.session().id());
      if (node && node.mapped()->tenant().agent() == &agent) node.mapped()->close();
    });
    project<RequestContext>(scope, [this](Session& session, const RequestContext&) {
      if (const auto box = find({session.id()})) (*box)->warm_up();
    });
    project<AssistantChunk>(scope, [this](Session& session, const AssistantChunk&) {
      if (session.next_seq() - session.first_seq_of_run() != kEventsOfALongReply) return;
      if (const auto box = find({session.id()})) (*box)->hurry();
    });
    const auto review_all = [this](Session&, const auto&) {
      for (const auto& [id, box] : boxes_) box->review();
    };
    project<PlanMode>(scope, review_all);
    project<PermissionsChanged>(scope, review_all);
    scope.on(kDescribeSurroundings, std::bind_front(&Sandboxes::describe, this));
    scope.on(kUnaskedRead, [this](UnaskedRead& read) {
      const Lineage lineage(&read.agent, read.agent.options().cwd);
      if (is_within_any(read.path, lineage.places_of(services_.settings.hide)))
        read.is_allowed = false;
    });
    scope.on(kKeepsServices,
             [this](bool& keeps) { keeps = is_in_use_ && services_.settings.keep_services; });
    scope.on(kToolGuard, std::bind_front(&Sandboxes::guard_read_only, this));
    scope.on(kToolExecute, std::bind_front(&Sandboxes::escalate, this), Phase::last);
    scope.on(kToolPostExecute, std::bind_front(&Sandboxes::add_notes, this));
  }

  std::unique_ptr<Fs> make_fs() override { return make_sandboxed_fs(finder()); }
  std::unique_ptr<Subprocess> make_subprocess() override {
    return make_sandboxed_subprocess(finder());
  }

  std::unique_ptr<FreshSandbox> open_fresh(Agent& agent) override {
    return std::make_unique<FreshBox>(
        boxes_, is_in_use_ ? std::make_shared<Box>(services_, &agent, agent.options().cwd, false)
                           : nullptr);
  }

  SandboxMode mode_of(Agent& agent) const override {
    if (is_read_only(agent)) return SandboxMode::read_only;
    return is_in_use_ ? services_.settings.mode : SandboxMode::full_access;
  }

  std::string rights_text(Agent& agent) const override {
    const auto box = confining(agent);
    return box ? rights_of(*box) : "";
  }

  Task<Result<std::string>> request_path(Agent& agent, std::string path, std::string reason,
                                         Stop stop) override {
    const auto box = confining(agent);
    if (const auto ready = box ? co_await box->worker(false) : nullptr; !ready)
      co_return fail(ready.error());
    path = real_path(agent.options().cwd / with_home(path));
    const auto access =
        box ? box->files().access_to(path, box->path_grants()) : PathAccess::writable;
    if (access == PathAccess::writable)
      co_return formatted("You can already read and write {}.", path);
    if (access == PathAccess::protected_path || is_within(path, services_.settings.home.native())) {
      co_return fail(
          kDenied,
          "{} cannot be opened up. Repeat the one call that needs it with sandbox_permissions.",
          path);
    }
    if (std::error_code error; !std::filesystem::exists(path, error)) {
      co_return fail(kInvalidArguments,
                     "{} does not exist. Ask for the folder that it is to be made in.", path);
    }
    const auto right = access == PathAccess::hidden ? Right::read : Right::write;
    if (right == Right::write && is_read_only(agent)) co_return only_reading();
    co_return (co_await services_.approvals.ask(
                   agent, {.right = right, .target = path, .reason = reason}, stop))
        .transform([&] { return formatted("Granted: you may {} {}.", name_of(right), path); });
  }

  Task<Result<std::string>> request_host(Agent& agent, std::string host, std::string reason,
                                         Stop stop) override {
    const auto wanted = host_patterns(host);
    if (wanted.empty())
      co_return fail(kInvalidArguments,
                     "\"host\" must be HOST, HOST:PORT or localhost:PORT, with no scheme or path.");
    const auto box = confining(agent);
    const auto is_allowed = [&](const Host& each) {
      return std::ranges::any_of(box->gate().allowed_hosts(),
                                 [&](const Host& pattern) { return pattern.matches(each); });
    };
    if (!box || std::ranges::all_of(wanted, is_allowed))
      co_return formatted("You can already reach {}.", host);
    co_return (co_await services_.approvals.ask(
                   agent, {.right = Right::host, .target = lowered(host), .reason = reason}, stop))
        .transform([&] { return formatted("Granted: you may reach {}.", host); });
  }

  Task<Result<File>> connect(Agent& agent, std::string reason, std::string authority, bool is_tls,
                             Stop stop) override {
    const auto host = Host::parse(authority);
    if (!host || host->port == 0) {
      co_return fail(
          kInvalidArguments,
          "\"{}\" is not a host's name. Write one with other letters than ASCII in its xn-- form.",
          authority);
    }
    const Destination destination{*host, is_tls, std::move(reason)};
    const auto box = find({agent.session().id()});
    if (!box && is_in_use_) co_return fail(box.error());
    const auto reached = confining(agent) ? co_await (*box)->gate().connect(destination, stop)
                                          : co_await reach(nullptr, destination, stop);
    emit(agent.scope(), kToolConnected, agent);
    if (stop.requested()) co_return fail(kAborted, "The request was cancelled.");
    co_return reached.transform([](const Reached& each) { return each.socket->duplicate(); });
  }

  Task<Result<std::string>> diagnose(std::string folder) override {
    const auto& settings = services_.settings;
    if (!is_in_use_ || settings.mode == SandboxMode::full_access)
      co_return what_is_enforced(Enforcement::none, settings.allow_nesting);
    Box box(services_, nullptr, folder, true);
    const auto started = co_await box.worker(false);
    auto report = formatted("{}\n{}", what_is_enforced(box.enforcement(), settings.allow_nesting),
                            rights_of(box));
    box.close();
    co_await box.live();
    co_return started.transform([&](const auto&) { return report; });
  }

 private:
  FindBox finder() {
    is_in_use_ = true;
    return std::bind_front(&Sandboxes::find, this);
  }

  Result<std::shared_ptr<Box>> find(const Actor& actor) const {
    const auto found = boxes_.find(actor.session);
    if (found == boxes_.end())
      return fail(kAborted, "The session has no sandbox, since it is not open.");
    return found->second;
  }

  /// Null if nothing confines the agent.
  std::shared_ptr<Box> confining(Agent& agent) const {
    const auto box = find({agent.session().id()}).value_or(nullptr);
    return box && box->enforcement() != Enforcement::none ? box : nullptr;
  }

  bool forbids_mounts(const Box& box) const {
    return box.enforcement() == Enforcement::full && !services_.settings.allow_nesting &&
           landlock_guards_sockets();
  }

  /// A subagent with its parent's folder and rights works in its parent's sandbox.
  void open_box(Agent& agent) {
    const auto& options = agent.options();
    auto& box = boxes_[agent.session().id()];
    if (options.parent && options.parent->options().cwd == options.cwd && !options.is_read_only)
      box = find({options.parent->session().id()}).value_or(nullptr);
    if (box) return;
    box = std::make_shared<Box>(services_, &agent, options.cwd, !options.parent);
    services_.scope.spawn(keep(box));
  }

  /// Providers that confine nothing cannot hold an agent to reading.
  Task<Result<>> guard_read_only(const ToolCall& call) const {
    if (call.effect < Effect::writes_a_file || !is_read_only(call.agent)) co_return {};
    if (call.effect == Effect::writes_a_file || !confining(call.agent) ||
        !member(call.arguments, "sandbox_permissions").is_null())
      co_return only_reading();
    co_return {};
  }

  static Task<> keep(std::shared_ptr<Box> box) { co_await box->live(); }

  std::string rights_of(Box& box) const {
    const auto& settings = services_.settings;
    auto writable = box.files().writable(box.path_grants());
    writable.emplace_back("$TMPDIR");
    auto text = formatted(
        "Writable: {}. Secrets are unreadable.\nNetwork: {}.", joined(writable, ", "),
        settings.allow_net.empty() ? "closed" : "only " + joined(settings.allow_net, ", "));
    for (const auto& loan : settings.loans) {
      text += formatted(
          "\nRequests to http://{} go on to {} with the credential {} added.",
          Host{loan.host.name, loan.host.port == 443 ? std::uint16_t{0} : loan.host.port}.text(),
          loan.origin(), loan.name);
    }
    return text;
  }

  void describe(Surroundings& surroundings) const {
    if (const auto box = confining(surroundings.agent))
      surroundings.lines.push_back("You are in a sandbox. " + rights_of(*box));
  }

  Task<Result<ToolOutput>> escalate(ToolCall& call, Next<ToolOutput> next) {
    const auto wanted = from_json<SandboxMode>(member(call.arguments, "sandbox_permissions"))
                            .value_or(SandboxMode::read_only);
    if (wanted > services_.settings.mode && confining(call.agent)) {
      auto question = question_about(call, Right::full_access,
                                     std::string(text_of(member(call.arguments, "justification"))));
      call.actor.has_full_access = wanted == SandboxMode::full_access;
      if (!call.actor.has_full_access)
        question = {.right = Right::write,
                    .target = real_path(call.cwd()),
                    .reason = question.reason,
                    .detail = question.target};
      const auto agreed =
          co_await services_.approvals.ask(call.agent, std::move(question), call.stop);
      call.actor.has_full_access &= agreed.has_value();
      if (!agreed) co_return fail(agreed.error());
    }
    co_return co_await std::move(next)();
  }

  Task<Result<ToolOutput>> add_notes(ToolCall& call, Next<ToolOutput> next) const {
    auto output = co_await std::move(next)();
    const auto box = confining(call.agent);
    if (!output || !box) co_return output;
    auto notes = box->tenant().take_notes();
    const bool has_failed = integer_of(member(output->meta, "exitCode")).value_or(0) != 0;
    if (has_failed && tells_of_refused_mount(output->content) && forbids_mounts(*box)) {
      notes.insert(
          "Commands cannot mount, so no sandbox or container starts in this one. Repeat the "
          "call with sandbox_permissions, or have the user set allowNesting in the row sandbox.");
    }
    if (notes.empty() && has_failed && output->content.contains("Read-only file system")) {
      notes.insert(output->content.contains(".git")
                       ? "Only git can write to .git. For anything else there, repeat the call "
                         "with sandbox_permissions."
                       : "Only some folders are writable. If the task needs another, ask with "
                         "request_access.");
    }
    for (const auto& note : notes) output->content += formatted("\n[Sandbox: {}]", note);
    co_return output;
  }

  SandboxServices services_;
  Boxes boxes_;
  bool is_in_use_ = false;
};

Result<std::unique_ptr<Sandbox>> provide_sandbox(Scope& scope, SandboxConfig config,
                                                 Approvals& approvals, Credentials& credentials,
                                                 Http& http, Clock& clock) {
  auto settings = check_settings(std::move(config), credentials);
  if (!settings) return fail(settings.error());
  return std::make_unique<Sandboxes>(
      SandboxServices{std::move(*settings), scope, approvals, credentials, http, clock});
}

Result<std::unique_ptr<Fs>> provide_fs(Scope& /*scope*/, Empty /*config*/, Sandbox& sandbox) {
  return sandbox.make_fs();
}

Result<std::unique_ptr<Subprocess>> provide_subprocess(Scope& /*scope*/, Empty /*config*/,
                                                       Sandbox& sandbox) {
  return sandbox.make_subprocess();
}

}  // namespace

Plugin sandbox_plugin() { return make_plugin("sandbox", &provide_sandbox); }
Plugin fs_sandbox_plugin() { return make_plugin("fs-sandbox", &provide_fs); }
Plugin subprocess_sandbox_plugin() {
  return make_plugin("subprocess-sandbox", &provide_subprocess);
}

}  // namespace rein
