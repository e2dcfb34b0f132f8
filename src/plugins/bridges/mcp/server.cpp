#include "plugins/bridges/mcp/server.hpp"

#include "async/offload.hpp"
#include "base/paths.hpp"
#include "plugins/bridges/mcp/elicitation.hpp"

namespace rein::mcp {
namespace {

constexpr Duration kFreshFor = std::chrono::days(1);
constexpr Duration kFirstPause{500};
constexpr Duration kLongestPause = std::chrono::seconds(30);
/// A call waits out a pause of up to this, and fails at once during a longer one.
constexpr Duration kLongestWait = std::chrono::seconds(2);

HttpHeaders headers_of(const Entry& entry) { return {entry.headers.begin(), entry.headers.end()}; }

}  // namespace

Server::Server(Patron& patron, Definition definition, std::optional<Catalog> kept)
    : patron_(patron), definition_(std::move(definition)) {
  const auto& entry = definition_.entry;
  if (kept) catalog_ = std::make_shared<const Catalog>(std::move(*kept));
  if (!entry) failure_ = entry.error();
  if (!entry || entry->kind == Kind::stdio) return;
  const auto url = Url::parse(entry->url).value();
  endpoint_.emplace(patron_.services.http, url, headers_of(*entry),
                    &tokens_.emplace(patron_.services, url));
}

bool Server::needs_sandbox() const {
  return definition_.is_confined && definition_.entry && definition_.entry->kind == Kind::stdio;
}

bool Server::is_held_to_reading() const {
  return needs_sandbox() && patron_.agent && is_read_only(*patron_.agent);
}

bool Server::is_connected() const {
  return connection_ && connection_->is_open() && !needs_restart_ &&
         was_held_to_reading_ == is_held_to_reading();
}

McpServerState Server::state() const {
  McpServerState state{definition_.name, definition_.source, definition_.target, "not started"};
  if (catalog_) state.tools = catalog_->count;
  if (is_connected()) state.state = "connected";
  if (is_working_) state.state = "starting";
  if (!failure_ || is_working_) return state;
  state.state = "failed";
  if (failure_->code == kNeedsLogin) state.state = "needs login";
  if (failure_->code == kNotTrusted) state.state = "not trusted";
  if (failure_->code == kDisabled) state.state = "disabled";
  const auto message = explained(*failure_).error().message;
  state.problem = message.substr(message.find(failure_->message));
  return state;
}

std::unexpected<Error> Server::explained(const Error& error) const {
  const auto& entry = definition_.entry;
  auto text = formatted("The MCP server \"{}\": {}", definition_.name, error.message);
  if (error.code == kNeedsLogin) {
    text += formatted(" The user can run: rein mcp login {}", definition_.name);
  } else if (error.code == kBroken && needs_sandbox()) {
    text += "\nIt is a project's, so it runs in the sandbox. " + definition_.how_to_let_out();
  } else if (error.code == kBroken && entry &&
             entry->cwd == neutral_folder(patron_.services.home)) {
    text += "\nIt runs in an empty folder. If it needs another, its entry has to name a \"cwd\".";
  }
  return fail(error.code, "{}", text);
}

Task<Result<Exit>> Server::run_program(Command command, OutputSink sink, Stop stop) {
  auto& services = patron_.services;
  if (definition_.is_confined) {
    if (!patron_.agent) co_return fail(kBadConfig, "Only a session can start it.");
    co_return co_await services.subprocess.run({patron_.agent->session().id()}, std::move(command),
                                               std::move(sink), std::move(stop));
  }
  if (command.cwd == neutral_folder(services.home))
    std::ignore = co_await offload(
        [&] { return std::ignore = make_private_folders(command.cwd), Result<>(); });
  co_return co_await services.host.run(std::move(command), std::move(sink), std::move(stop));
}

std::unique_ptr<Transport> Server::dial(Endpoint* endpoint, RpcOptions handlers) {
  const auto& entry = definition_.entry.value();
  if (entry.kind == Kind::http) return open_streamable_http(*endpoint, std::move(handlers));
  if (entry.kind == Kind::sse) return open_http_with_sse(*endpoint, std::move(handlers));
  Command command{.argv = {entry.command}, .cwd = entry.cwd, .environment = entry.env};
  command.argv.append_range(entry.args);
  return open_stdio(std::bind_front(&Server::run_program, this), std::move(command),
                    std::move(handlers));
}

Client Server::client(Endpoint* endpoint) {
  // A server elsewhere has no use for a path of this machine.
  Client client{.dial = std::bind_front(&Server::dial, this, endpoint),
                .is_program = !endpoint,
                .root = !endpoint || endpoint->url().is_loopback() ? patron_.folder : "",
                .on_list_change = [this] { has_changed_ = true; }};
  if (patron_.agent) {
    client.elicit = std::bind_front(elicit, std::ref(patron_.services), std::ref(*patron_.agent),
                                    definition_.name);
  }
  return client;
}

void Server::keep_fresh(Duration delay) {
  const bool is_old = catalog_ && !connection_ &&
                      Duration(patron_.services.clock.now() - catalog_->listed_at) > kFreshFor;
  if (!failure_ && (!catalog_ || has_changed_ || is_old)) start_work(delay);
}

void Server::start_work(Duration delay) {
  if (!closing_.stop().requested() && !std::exchange(is_working_, true)) tasks_.spawn(work(delay));
}

Task<> Server::work(Duration delay) {
  auto& services = patron_.services;
  if (delay > Duration()) {
    const Deadline pause(delay, closing_.stop());
    co_await changed_.until([this] { return waiting_ > 0; }, pause.stop());
  }
  const Deadline deadline(services.settings.start_timeout, closing_.stop());
  auto outcome = co_await guarded([&] { return connect_and_list(deadline.stop()); });
  if (!outcome && deadline.stop().requested() && !closing_.stop().requested()) {
    outcome = fail(kBroken, "It was not ready after {}. The limit is startTimeout in the row mcp.",
                   duration_text(services.settings.start_timeout));
  }
  if (outcome) {
    failure_.reset();
    failures_ = 0;
  } else {
    co_await disconnect();
    failure_ = outcome.error();
    has_changed_ = false;
    const auto pause = std::min(kFirstPause * (1 << std::min(failures_, 8)), kLongestPause);
    // After a login there is nothing to wait for.
    next_try_ = failure_->code == kNeedsLogin ? 0 : services.clock.now() + pause.count();
    if (failures_++ == 0 && !closing_.stop().requested() && patron_.tell)
      patron_.tell(explained(*failure_).error().message);
  }
  is_working_ = false;
  changed_.notify();
  if (!outcome) co_return;
  const auto catalog = catalog_;
  const auto file = catalog_file(services.home, definition_);
  std::ignore = co_await offload([&] { return save_catalog(file, *catalog), Result<>(); });
}

Task<Result<>> Server::connect_and_list(Stop stop) {
  for (bool is_first = true;; is_first = false) {
    if (stop.requested()) co_return cancelled();
    const bool was_connected = is_connected();
    if (!was_connected) {
      co_await disconnect();
      was_held_to_reading_ = is_held_to_reading();
      connection_ = std::make_shared<Connection>(client(endpoint_ ? &*endpoint_ : nullptr));
      const auto usual = definition_.entry->kind == Kind::sse ? Era::legacy : Era::modern;
      const auto opened = co_await connection_->open(catalog_ ? catalog_->era : usual, stop);
      if (!opened) co_return opened;
    }
    has_changed_ = false;
    auto catalog = co_await list_catalog(*connection_, definition_, stop);
    if (!catalog && is_first && was_connected && !is_connected()) continue;
    if (!catalog) co_return fail(catalog.error());
    catalog->listed_at = patron_.services.clock.now();
    catalog_ = std::make_shared<const Catalog>(std::move(*catalog));
    co_return {};
  }
}

Task<> Server::disconnect() {
  needs_restart_ = false;
  if (const auto ended = std::exchange(connection_, nullptr)) co_await ended->close();
}

Task<Result<>> Server::ready(Stop stop) {
  if (!definition_.entry) co_return explained(definition_.entry.error());
  // Twice, since the list may change while it is read. A server may also say that every time.
  for (int round = 0; round < 2 && !is_current(); ++round) {
    const Duration pause(next_try_ - patron_.services.clock.now());
    if (failure_ && !is_working_ && pause > kLongestWait) co_return explained(*failure_);
    if (failure_ && !is_working_ && pause > Duration())
      co_await patron_.services.clock.sleep(pause, stop);
    if (!stop.requested() && !is_current()) start_work({});
    ++waiting_;
    changed_.notify();
    co_await changed_.until([this] { return !is_working_; }, stop);
    --waiting_;
    if (stop.requested() && !is_current())
      co_return explained(fail(kAborted, "It is still starting.").error());
    if (failure_) co_return explained(*failure_);
  }
  if (connection_ && catalog_) co_return {};
  co_return explained(fail(kAborted, "It has been stopped.").error());
}

Task<Result<>> Server::restart(Stop stop) {
  co_await changed_.until([this] { return !is_working_; }, stop);
  needs_restart_ = !is_working_;
  next_try_ = 0;
  co_return co_await ready(std::move(stop));
}

Task<Result<Json>> Server::request(Request request, bool is_repeatable,
                                   std::function<void(std::string_view)> on_progress, Stop stop) {
  const auto& settings = patron_.services.settings;
  for (bool is_first = true;; is_first = false) {
    if (!is_connected() || is_working_) {
      if (const auto is_ready = co_await ready(stop); !is_ready) co_return fail(is_ready.error());
    }
    const auto& own = definition_.entry->timeout;
    const auto quiet = own ? Duration(*own) : settings.call_timeout;
    const Watch watch{quiet, own ? std::max(quiet, settings.longest_call) : settings.longest_call,
                      on_progress};
    const auto connection = connection_;
    auto result = co_await connection->request(request, watch, stop);
    if (result) co_return result;
    auto error = std::move(result.error());
    if (is_first && (error.code == kSessionGone || (error.code == kBroken && is_repeatable)))
      continue;
    if (error.code == kBroken && !is_repeatable)
      error.message += "\nThe call may have had its effect. The next one connects again.";
    co_return explained(error);
  }
}

Task<Result<JsonArray>> Server::list(std::string method, std::string key, Stop stop) {
  const Deadline deadline(patron_.services.settings.call_timeout, stop);
  for (bool is_first = true;; is_first = false) {
    if (const auto is_ready = co_await ready(stop); !is_ready) co_return fail(is_ready.error());
    const auto connection = connection_;
    auto items = co_await connection->list(method, key, deadline.stop());
    if (items) co_return items;
    if (!is_first || connection->is_open()) co_return explained(items.error());
  }
}

Task<Challenge> Server::challenge(Stop stop) {
  const Deadline deadline(patron_.services.settings.start_timeout, stop);
  Endpoint stranger(patron_.services.http, endpoint_.value().url(),
                    headers_of(definition_.entry.value()), nullptr);
  Connection connection(client(&stranger));
  if (co_await connection.open(Era::modern, deadline.stop()))
    std::ignore = co_await connection.list("tools/list", "tools", deadline.stop());
  co_await connection.close();
  co_return stranger.challenge().value_or(Challenge());
}

Task<> Server::close() {
  closing_.request({.kind = StopCause::kDisposed});
  co_await changed_.until([this] { return !is_working_; });
  co_await disconnect();
  co_await tasks_.drain();
}

}  // namespace rein::mcp
