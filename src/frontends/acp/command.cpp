#include "frontends/acp/command.hpp"

#include "base/quantities.hpp"
#include "base/text.hpp"
#include "frontends/acp/opening.hpp"
#include "frontends/acp/session.hpp"
#include "frontends/acp/settings.hpp"
#include "frontends/manage/commands.hpp"
#include "frontends/serving/content.hpp"
#include "frontends/serving/stdio.hpp"
#include "seams/credentials.hpp"

namespace rein {
namespace acp {
namespace {

constexpr int kAuthRequired = -32'000;
constexpr std::string_view kNoModel = "NO_MODEL";
constexpr std::size_t kPageSize = 100;

std::string text_in(const Json& params, std::string_view key) {
  return std::string(text_of(member(params, key)));
}

JsonObject capabilities() {
  const JsonObject yes;
  return {{"loadSession", true},
          {"promptCapabilities", JsonObject{{"image", true}, {"embeddedContext", true}}},
          {"mcpCapabilities", JsonObject{{"http", true}, {"sse", true}}},
          {"auth", JsonObject{{"status", yes}}},
          {"sessionCapabilities",
           JsonObject{{"list", yes},
                      {"delete", yes},
                      {"resume", yes},
                      {"close", yes},
                      {"title", yes},
                      {"additionalDirectories", yes},
                      {"systemPrompt", JsonObject{{"mode", JsonObject{{"override", yes}}}}}}}};
}

class Agent final : public Service {
 public:
  Agent(Hub& hub, RpcPeer& peer, StopSource& leave)
      : hub_(hub), peer_(peer), leaving_(leave.stop()) {}

  Task<RpcResult> answer(std::string method, Json params, Stop stop) override {
    using Handler = Task<Result<Json>> (Agent::*)(const Json&, Stop);
    static constexpr auto kMethods = std::to_array<std::pair<std::string_view, Handler>>(
        {{"initialize", &Agent::initialize},
         {"authenticate", &Agent::authenticate},
         {"auth/status", &Agent::auth_status},
         {"session/new", &Agent::create},
         {"session/load", &Agent::load},
         {"session/resume", &Agent::resume},
         {"session/list", &Agent::list},
         {"session/close", &Agent::close},
         {"session/delete", &Agent::remove},
         {"session/set_title", &Agent::set_title},
         {"session/set_mode", &Agent::set_mode},
         {"session/set_config_option", &Agent::set_config},
         {"session/prompt", &Agent::prompt}});
    const auto* found =
        std::ranges::find(kMethods, method, &std::pair<std::string_view, Handler>::first);
    if (found == kMethods.end()) co_return unknown_method(method);
    auto reply = co_await (this->*found->second)(params, std::move(stop));
    if (reply) co_return std::move(*reply);
    co_return reply.error().code == kNoModel || reply.error().code == kBadKey
        ? std::unexpected(RpcError::of(reply.error(), kAuthRequired))
        : rpc_error(reply.error());
  }

  void hear(std::string_view method, const Json& params) override {
    if (const auto session = find(params); session && method == "session/cancel")
      tasks_.spawn(keeping(*session, (*session)->cancel()));
  }

  Task<> drain() override { return tasks_.drain(); }

 private:
  static Task<> keeping([[maybe_unused]] std::shared_ptr<Session> session, Task<> task) {
    co_await task;
  }

  Result<std::shared_ptr<Session>> find(const Json& params) const {
    if (!member(params, "sessionId").is_string())
      return fail(kInvalidParams, R"("sessionId" is required, and missing.)");
    const auto found = sessions_.find(text_in(params, "sessionId"));
    if (found != sessions_.end()) return found->second;
    return fail(kUnknownSession, "That session is not open. Load or resume it first.");
  }

  Task<Result<Json>> initialize(const Json& params, Stop /*stop*/) {
    if (!member(params, "protocolVersion").is_number())
      co_return fail(kInvalidParams, R"("protocolVersion" must be a number.)");
    const auto& client = member(params, "clientCapabilities");
    const auto& session = member(client, "session");
    abilities_ = {member(session, "notices").is_object(), member(session, "compaction").is_object(),
                  member(member(client, "elicitation"), "form").is_object()};
    JsonArray ways(1, JsonObject{{"id", "stored-key"},
                                 {"name", "Use a stored key"},
                                 {"description", "First run: rein login PROVIDER"}});
    const auto known = (co_await hub_.call(ListProviders{})).value_or(ModelList());
    for (const auto& each : known.providers) {
      if (!each.default_model.empty()) offer({each.provider, each.default_model});
      if (each.key_name.empty() || member(member(client, "auth"), "terminal") != true) continue;
      ways.emplace_back(JsonObject{{"type", "terminal"},
                                   {"id", each.provider},
                                   {"name", "Enter a key for " + each.provider},
                                   {"args", JsonArray{"--login", each.key_name}}});
    }
    co_return JsonObject{{"protocolVersion", 1},
                         {"agentCapabilities", capabilities()},
                         {"authMethods", std::move(ways)},
                         {"agentInfo", JsonObject{{"name", "rein"}, {"version", REIN_VERSION}}}};
  }

  /// With any key that has been stored since rein started.
  Task<bool> has_model() {
    const auto credentials = hub_.own_scope().borrow<Credentials>();
    if (credentials) std::ignore = co_await credentials->update({});
    const auto known = (co_await hub_.call(ListProviders{})).value_or(ModelList());
    if (!known.chosen) co_return false;
    const auto provider =
        std::ranges::find(known.providers, known.chosen->provider, &ProviderInfo::provider);
    co_return provider == known.providers.end() || provider->key_name.empty() || !credentials ||
        credentials->get(provider->key_name);
  }

  Task<Result<Json>> authenticate(const Json& params, Stop /*stop*/) {
    if (member(params, "methodId") != "stored-key")
      co_return fail(kInvalidParams, R"(The method is "stored-key".)");
    if (co_await has_model()) co_return JsonObject();
    co_return fail(kNoModel, "No key is stored. In a terminal, run: rein login PROVIDER");
  }

  Task<Result<Json>> auth_status(const Json& /*params*/, Stop /*stop*/) {
    const bool is_usable = co_await has_model();
    co_return JsonObject{{"state", is_usable ? "authenticated" : "unauthenticated"}};
  }

  Task<Result<Json>> create(const Json& params, Stop /*stop*/) {
    co_return co_await open(CreateSession::kMethod, params, false);
  }
  Task<Result<Json>> load(const Json& params, Stop /*stop*/) {
    co_return co_await open(ResumeSession::kMethod, params, true);
  }
  Task<Result<Json>> resume(const Json& params, Stop /*stop*/) {
    co_return co_await open(ResumeSession::kMethod, params, false);
  }

  Task<Result<SessionInfo>> open_in_hub(std::string_view method, const Json& params) {
    auto opening = opening_of(params);
    if (!opening) co_return fail(opening.error());
    if (method == ResumeSession::kMethod) {
      (*opening)["sessionId"] = member(params, "sessionId");
      // An editor that has lost its view of a session loads it again. One with no events is not
      // stored.
      if (find(params)) {
        const auto status = co_await hub_.call(GetStatus{text_in(params, "sessionId")});
        if (status && status->next_seq == 0) method = CreateSession::kMethod;
        std::ignore = co_await close(params, {});
      }
    }
    const bool is_usable = co_await has_model();
    const auto info = co_await hub_.call(std::string(method), std::move(*opening), {});
    if (!info)
      co_return fail(info.error().code == kBadConfig && !is_usable ? kNoModel : info.error().code,
                     "{}", info.error().message);
    co_return from_json<SessionInfo>(*info).value();
  }

  Task<Result<Json>> open(std::string_view method, const Json& params, bool tells_history) {
    const auto servers = servers_of(params);
    auto info = servers ? co_await open_in_hub(method, params) : fail(servers.error());
    if (!info) co_return fail(info.error());
    const auto id = info->session_id;
    if (const auto attached =
            servers->empty() ? Empty{} : co_await hub_.call(AttachServers{id, *servers});
        !attached)
      info->notes.push_back("The editor's MCP servers cannot be used. " + attached.error().message);
    const auto status = co_await hub_.call(GetStatus{id});
    const auto events = status.and_then([&](const SessionStatus& now) {
      return hub_.subscribe(id, tells_history ? 0 : now.next_seq);
    });
    if (!events) co_return fail(events.error());
    const auto session = sessions_[id] =
        std::make_shared<Session>(hub_, peer_, abilities_, models_, *events, *status);
    tasks_.spawn(keeping(session, session->follow()));
    co_await session->caught_up();
    tasks_.spawn(keeping(session, session->introduce(info->notes)));
    tasks_.spawn(find_models(status->model.provider));
    auto reply = session->settings();
    if (method == CreateSession::kMethod) reply["sessionId"] = id;
    co_return reply;
  }

  void offer(const CallConfig& model) {
    if (!std::ranges::contains(models_, model.name())) models_.push_back(model.name());
  }

  /// Only a provider that is in use is asked, once, and nothing waits for it.
  Task<> find_models(std::string provider) {
    if (!asked_providers_.insert(provider).second) co_return;
    const auto found = (co_await hub_.call(ListModels{provider}, leaving_)).value_or(ModelList());
    for (const auto& each : found.providers) {
      for (const auto& model : each.models) offer({provider, model.model});
    }
    for (const auto& session : std::vector(std::from_range, std::views::values(sessions_)))
      co_await session->tell_settings();
  }

  Task<Result<Json>> list(const Json& params, Stop stop) {
    const auto& cursor = member(params, "cursor");
    const auto offset = cursor.is_null() ? 0 : from_json<std::size_t>(cursor);
    if (!offset) co_return fail(kInvalidParams, "That cursor is not one that session/list gave.");
    if (const auto& cwd = member(params, "cwd"); !cwd.is_null() && !text_of(cwd).starts_with('/'))
      co_return fail(kInvalidParams, "cwd must be an absolute path.");
    const auto found = co_await hub_.call(
        ListSessions{text_in(params, "cwd"), "", *offset, kPageSize}, std::move(stop));
    if (!found) co_return fail(found.error());
    JsonArray sessions;
    for (const auto& each : found->sessions) {
      if (each.owner.empty())
        sessions.emplace_back(JsonObject{{"sessionId", each.session_id},
                                         {"cwd", each.cwd},
                                         {"title", each.title},
                                         {"updatedAt", utc_time(each.updated_at)}});
    }
    JsonObject reply{{"sessions", std::move(sessions)}};
    if (*offset + kPageSize < found->total)
      reply["nextCursor"] = std::to_string(*offset + kPageSize);
    co_return reply;
  }

  Task<Result<Json>> close(const Json& params, Stop /*stop*/) {
    const auto session = find(params);
    if (!session) co_return fail(session.error());
    const auto id = text_in(params, "sessionId");
    sessions_.erase(id);
    co_await (*session)->cancel();
    const auto closed = co_await hub_.call(CloseSession{id});
    co_await (*session)->caught_up();
    co_return closed.transform(&to_json<Empty>);
  }

  Task<Result<Json>> remove(const Json& params, Stop stop) {
    if (find(params)) std::ignore = co_await close(params, stop);
    const auto removed =
        co_await hub_.call(std::string(DeleteSession::kMethod),
                           JsonObject{{"sessionId", member(params, "sessionId")}}, stop);
    co_return !removed && removed.error().code == kSessionNotFound ? JsonObject() : removed;
  }

  Task<Result<Json>> set_title(const Json& params, Stop /*stop*/) {
    if (const auto session = find(params); !session) co_return fail(session.error());
    const auto title = text_in(params, "title");
    const auto renamed = co_await hub_.call(RenameSession{text_in(params, "sessionId"), title});
    co_return renamed.transform([&](Empty) { return Json(JsonObject{{"title", trimmed(title)}}); });
  }

  Task<Result<Json>> change(const Json& params, std::string option, std::string value) {
    const auto session = find(params);
    if (!session) co_return fail(session.error());
    const auto changed = co_await set_option(hub_, text_in(params, "sessionId"), std::move(option),
                                             std::move(value));
    co_await (*session)->tell_settings();
    tasks_.spawn(find_models((*session)->model().provider));
    co_return changed.transform([&] {
      return Json(JsonObject{{"configOptions", (*session)->settings()["configOptions"]}});
    });
  }

  Task<Result<Json>> set_mode(const Json& params, Stop /*stop*/) {
    co_return (co_await change(params, "mode", text_in(params, "modeId")))
        .transform([](const Json&) { return Json(JsonObject()); });
  }

  Task<Result<Json>> set_config(const Json& params, Stop /*stop*/) {
    co_return co_await change(params, text_in(params, "configId"), text_in(params, "value"));
  }

  Task<Result<Json>> prompt(const Json& params, Stop stop) {
    const auto session = find(params);
    auto message = session.and_then(
        [&](auto&) { return prompt_of(text_in(params, "sessionId"), member(params, "prompt")); });
    if (!message) co_return fail(message.error());
    co_return (co_await (*session)->prompt(std::move(*message), std::move(stop)))
        .transform(
            [](const std::string& reason) { return Json(JsonObject{{"stopReason", reason}}); });
  }

  Hub& hub_;
  RpcPeer& peer_;
  Stop leaving_;
  Abilities abilities_;
  std::vector<std::string> models_;
  std::set<std::string> asked_providers_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;
  TaskGroup tasks_;
};

/// An editor signs in by starting the same command in a terminal, with more arguments.
Task<Result<ExitCode>> log_in(Invoked& invoked) {
  const auto tree = co_await invoked.mounter.mount(invoked.folder, {});
  if (!tree) co_return fail(tree.error());
  const Arguments arguments{{{"name", invoked.arguments.all("--login")}}};
  Invoked login{arguments, invoked.folder, invoked.stops, &(*tree)->scope()};
  const auto code = co_await login_command().run(login);
  co_await (*tree)->close();
  co_return code;
}

Task<Result<ExitCode>> serve(Invoked& invoked) {
  if (invoked.arguments.has("--login")) return log_in(invoked);
  return serve_stdio(invoked, [](Hub& hub, RpcPeer& peer, StopSource& leave) {
    return std::make_unique<Agent>(hub, peer, leave);
  });
}

}  // namespace
}  // namespace acp

Subcommand acp_command() {
  return {"acp",
          "Serve an editor, with the Agent Client Protocol on stdin and stdout",
          &acp::serve,
          Setup::server,
          {Api::kService, SessionStore::kService, Credentials::kService},
          {{"--login", Takes::one, "NAME", "Only store that key, as rein login does"}}};
}

}  // namespace rein
