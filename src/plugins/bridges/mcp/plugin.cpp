#include "plugins/bridges/mcp/plugin.hpp"

#include "async/offload.hpp"
#include "plugins/bridges/mcp/config/server_file.hpp"
#include "plugins/bridges/mcp/oauth/login.hpp"
#include "plugins/bridges/mcp/sessions.hpp"
#include "plugins/bridges/mcp/slash_command.hpp"

namespace rein::mcp {
namespace {

Task<> check(Server& server, Stop stop) { std::ignore = co_await server.ready(std::move(stop)); }

/// For a server that a login is good for.
Result<Url> login_address(const Definition& definition) {
  const auto& entry = definition.entry;
  if (!entry)
    return fail(kBadConfig, "\"{}\" cannot be used. {}", definition.name, entry.error().message);
  if (entry->kind == Kind::stdio) {
    return fail(kBadConfig, "\"{}\" is a program, and has no login. Give it keys in its \"env\".",
                definition.name);
  }
  return Url::parse(entry->url).value();
}

class Bridge final : public McpServers {
 public:
  explicit Bridge(Services services) : services_(std::move(services)), sessions_(services_) {}

  SlashCommand command() {
    return mcp_command(services_, std::bind_front(&Sessions::roster_of, &sessions_));
  }

  Task<Result<>> attach(std::string session_id, JsonObject entries) override {
    const auto lease = services_.scope.lease(this);
    co_return co_await sessions_.attach(std::move(session_id), std::move(entries));
  }

  Task<McpReport> list(std::string folder, bool checks, Stop stop) override {
    Roster roster(services_, std::move(folder), nullptr);
    co_await roster.load();
    TaskGroup checking;
    for (auto* server : roster.servers()) {
      if (checks && !server->needs_sandbox()) checking.spawn(check(*server, stop));
    }
    co_await checking.drain();
    auto report = roster.report();
    co_await roster.close();
    co_return report;
  }

  Task<Result<std::string>> add(std::string name, Json entry, std::string project) override {
    const auto valid = Entry::parse(entry).and_then([](const Entry& parsed) {
      return parsed.url.contains("${") ? Result<>() : check_address(parsed);
    });
    if (!valid) co_return fail(valid.error());
    co_return co_await offload(
        [&] { return change_server_file(services_.home, project, name, entry); });
  }

  Task<Result<std::string>> remove(std::string name, std::string project) override {
    co_return co_await offload(
        [&] { return change_server_file(services_.home, project, name, std::nullopt); });
  }

  Task<Result<>> log_in(std::string folder, std::string name, McpBrowser browser,
                        Stop stop) override {
    Roster roster(services_, std::move(folder), nullptr);
    co_await roster.load();
    const auto server = roster.find(name);
    const auto done = server ? co_await log_in_to(**server, std::move(browser), std::move(stop))
                             : fail(server.error());
    co_await roster.close();
    co_return done;
  }

  Task<Result<bool>> log_out(std::string folder, std::string name, Stop stop) override {
    Roster roster(services_, std::move(folder), nullptr);
    co_await roster.load();
    const auto server = roster.find(name);
    const auto url =
        server.and_then([](auto* found) { return login_address(found->definition()); });
    if (!url) co_return fail(url.error());
    Tokens tokens(services_, *url);
    const bool had_login = !tokens.login().access_token.empty();
    co_return (co_await tokens.forget(std::move(stop))).transform([&] { return had_login; });
  }

 private:
  Task<Result<>> log_in_to(Server& server, McpBrowser browser, Stop stop) {
    const auto url = login_address(server.definition());
    if (!url) co_return fail(url.error());
    const auto& entry = *server.definition().entry;
    if (find_header({entry.headers.begin(), entry.headers.end()}, "authorization"))
      co_return fail(kBadConfig, "Its entry has an Authorization header. Remove that to log in.");
    auto challenge = co_await server.challenge(stop);
    const auto done = co_await mcp::log_in(services_, *url, entry.oauth, std::move(challenge),
                                           std::move(browser), stop);
    // Its tools are then known from the start of the next session.
    co_return done ? co_await server.ready(stop) : done;
  }

  Services services_;
  Sessions sessions_;
};

Result<std::unique_ptr<McpServers>> apply(Scope& scope, Settings settings, Http& http,
                                          Credentials& credentials, HostPrograms& host,
                                          Subprocess& subprocess, Approvals& approvals,
                                          Clock& clock, Commands& commands) {
  const auto home = rein_home();
  if (!home) return fail(home.error());
  auto bridge = std::make_unique<Bridge>(Services{scope, std::move(settings), *home, http,
                                                  credentials, host, subprocess, approvals, clock});
  if (const auto added = commands.add(scope, "mcp", bridge->command()); !added)
    return fail(added.error());
  return bridge;
}

}  // namespace
}  // namespace rein::mcp

namespace rein {

Plugin mcp_plugin() { return make_plugin("mcp", &mcp::apply); }

}  // namespace rein
