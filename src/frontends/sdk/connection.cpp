#include "frontends/sdk/connection.hpp"

#include "api/work_methods.hpp"
#include "async/clock.hpp"
#include "base/text.hpp"

namespace rein::sdk {

struct Initialize {
  static constexpr std::string_view kMethod = "initialize";
  struct Reply {
    struct Server {
      std::string name = "rein";
      std::string version = REIN_VERSION;

      static void describe(Fields<Server>& fields) {
        fields.required("name", &Server::name);
        fields.required("version", &Server::version);
      }
    };
    int protocol_version = kProtocolVersion;
    Server server;

    static void describe(Fields<Reply>& fields) {
      fields.required("protocolVersion", &Reply::protocol_version);
      fields.required("serverInfo", &Reply::server);
    }
  };
  int protocol_version = 0;

  static void describe(Fields<Initialize>& fields) {
    fields
        .required("protocolVersion", &Initialize::protocol_version,
                  "The one that the client speaks.")
        .at_least(1);
  }
};

struct Shutdown : Empty {
  static constexpr std::string_view kMethod = "shutdown";
  using Reply = Empty;

  static void describe(Fields<Shutdown>& /*fields*/) {}
};

struct AddTools {
  static constexpr std::string_view kMethod = "tools/add";
  using Reply = Empty;
  std::string session_id;
  std::vector<ToolEntry> tools;

  static void describe(Fields<AddTools>& fields) {
    fields.required("sessionId", &AddTools::session_id);
    fields.required("tools", &AddTools::tools);
  }
};

namespace {

/// These are brief, and what follows them for the same session counts on their effect.
constexpr std::array kAwaited{CreateSession::kMethod, ResumeSession::kMethod, CloseSession::kMethod,
                              SendPrompt::kMethod,    CancelTurn::kMethod,    StartGoal::kMethod,
                              ControlGoal::kMethod,   AddCheck::kMethod,      AddTools::kMethod,
                              Subscribe::kMethod};

struct CallTool {
  static constexpr std::string_view kMethod = "tool/call";
  std::string session_id;
  std::string call_id;
  std::string name;
  std::map<std::string, Json> arguments;

  static void describe(Fields<CallTool>& fields) {
    fields.required("sessionId", &CallTool::session_id,
                    "The one that was given the tool, also if its subagent calls.");
    fields.required("callId", &CallTool::call_id);
    fields.required("name", &CallTool::name);
    fields.required("arguments", &CallTool::arguments);
  }
};

Answer<Initialize> initialize(Initialize params, Stop /*stop*/) {
  if (params.protocol_version == kProtocolVersion) co_return Initialize::Reply{};
  co_return fail(kInvalidParams,
                 "The client speaks version {} of the protocol, and this rein speaks {}. Install a "
                 "newer rein.",
                 params.protocol_version, kProtocolVersion);
}

}  // namespace

Connection::Connection(Hub& hub, RpcPeer& peer, StopSource& leave)
    : hub_(hub), peer_(peer), leave_(leave), feeds_(hub, peer), dsh_(hub, feeds_) {
  own_.add<Initialize>("Checks the version of the protocol.", initialize);
  own_.add<Shutdown>("Closes each session, replies, and exits.",
                     [this](Shutdown, const Stop&) { return shut_down(); });
  own_.add<Subscribe>(
      "Has a session's events sent as notifications, from a cursor.",
      [this](const Subscribe& params, const Stop&) { return ready(feeds_.open(params)); });
  own_.add<Unsubscribe>("Ends a subscription.", [this](Unsubscribe params, const Stop&) {
    feeds_.close(params.subscription);
    return ready<Result<Empty>>(Empty{});
  });
  own_.add<AddTools>(
      "Gives a session tools that the client runs, until it closes.",
      [this](const AddTools& params, const Stop&) { return ready(add_tools(params)); });
}

Task<Result<Json>> Connection::call(std::string method, Json params, Stop stop) {
  if (method == Initialize::kMethod && member(params, "protocolVersion").is_null())
    co_return (co_await dsh_.initialize(std::move(params))).transform([] {
      return to_json(Initialize::Reply{});
    });
  if (own_.has(method))
    co_return co_await own_.call(std::move(method), std::move(params), std::move(stop));
  if (dsh_.takes(method, params))
    co_return co_await dsh_.call(std::move(method), std::move(params), std::move(stop));
  const std::string id(text_of(member(params, "sessionId")));
  auto reply = co_await hub_.call(method, std::move(params), stop);
  if (method != AwaitIdle::kMethod) co_return reply;
  co_await feeds_.caught_up(id, stop);
  co_return stop.requested() ? fail(kAborted, "The wait was cancelled.") : std::move(reply);
}

/// Else a wait could pass the prompt before it, and reply with the result of earlier work.
Task<Result<Json>> Connection::call_in_order(std::string method, Json params, Stop stop) {
  const std::string id(text_of(member(params, "sessionId")));
  const auto number = ++last_request_;
  const bool is_awaited = !id.empty() && std::ranges::contains(kAwaited, method);
  if (is_awaited) ahead_[id].insert(number);
  // What is ahead may be waiting for an answer.
  const auto is_next = [&] {
    const auto found = ahead_.find(id);
    return found == ahead_.end() || *found->second.begin() >= number ||
           method == AnswerApproval::kMethod;
  };
  Result<Json> reply = fail(kAborted, "The request was cancelled.");
  if (co_await moved_up_.until(is_next, stop))
    reply = co_await guarded([&] { return call(method, std::move(params), stop); });
  if (is_awaited) {
    ahead_[id].erase(number);
    if (ahead_[id].empty()) ahead_.erase(id);
    moved_up_.notify();
  }
  co_return reply;
}

Task<RpcResult> Connection::answer(std::string method, Json params, Stop stop) {
  auto reply = co_await call_in_order(std::move(method), std::move(params), std::move(stop));
  if (!reply) co_return rpc_error(reply.error());
  co_return std::move(*reply);
}

Task<Result<Empty>> Connection::shut_down() {
  co_await hub_.close_sessions();
  leave_.request({.kind = StopCause::kUser});
  co_return Empty{};
}

Result<Empty> Connection::add_tools(const AddTools& params) {
  for (const auto& entry : params.tools) {
    if (const auto usable = entry.check(); !usable)
      return fail(kInvalidParams, "{}", usable.error().message);
  }
  for (const auto& entry : params.tools) {
    const ForeignTool tool(
        entry, std::bind_front(&Connection::run_tool, this, params.session_id, entry.timeout_ms));
    if (const auto added = hub_.add_tool(params.session_id, tool); !added)
      return fail(added.error());
  }
  return {};
}

Task<Result<Json>> Connection::run_tool(std::string session_id,
                                        std::optional<std::int64_t> timeout_ms,
                                        const ToolCall& call) {
  const Deadline deadline(timeout_ms ? Duration(*timeout_ms) : std::chrono::years(1), call.stop);
  const CallTool request{std::move(session_id), call.id, call.name,
                         from_json<std::map<std::string, Json>>(call.arguments).value()};
  auto answer =
      co_await peer_.call(std::string(CallTool::kMethod), to_json(request), deadline.stop());
  if (answer) co_return std::move(*answer);
  if (!deadline.stop().requested()) co_return fail("TOOL_FAILED", "{}", answer.error().message);
  co_return fail(kAborted, "The call {}, and may have done part of its work.",
                 std::string_view(call.stop.requested() ? "was cancelled" : "took too long"));
}

JsonObject Connection::schema() const {
  auto methods = own_.schema();
  for (const auto& [name, entry] : hub_.schema()) methods[name] = entry;
  const JsonObject tool_call{
      {"description", "Runs a tool of the client's. An error is a result for the model."},
      {"params", Codec<CallTool>::schema()},
      {"result", Codec<ToolAnswer>::schema()}};
  return {{"protocolVersion", kProtocolVersion},
          {"methods", std::move(methods)},
          {"notifications", Feeds::schema()},
          {"requests", JsonObject{{CallTool::kMethod, tool_call}}}};
}

}  // namespace rein::sdk
