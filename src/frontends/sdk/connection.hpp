#pragma once

#include "frontends/sdk/dsh_dialect.hpp"
#include "frontends/serving/stdio.hpp"

namespace rein::sdk {

inline constexpr int kProtocolVersion = 1;

struct Initialize;
struct Shutdown;
struct AddTools;

/// One client: the API's methods, and those that concern the connection itself.
class Connection final : public Service {
 public:
  Connection(Hub& hub, RpcPeer& peer, StopSource& leave);

  Task<RpcResult> answer(std::string method, Json params, Stop stop) override;
  Task<> drain() override { return feeds_.drain(); }

  /// All of the protocol, with JSON Schemas for each message.
  JsonObject schema() const;

 private:
  Task<Result<Json>> call(std::string method, Json params, Stop stop);
  Task<Result<Json>> call_in_order(std::string method, Json params, Stop stop);
  Task<Result<Empty>> shut_down();
  Result<Empty> add_tools(const AddTools& params);
  Task<Result<Json>> run_tool(std::string session_id, std::optional<std::int64_t> timeout_ms,
                              const ToolCall& call);

  Hub& hub_;
  RpcPeer& peer_;
  StopSource& leave_;
  Feeds feeds_;
  DshDialect dsh_;
  MethodTable own_;
  /// By session, the numbers of the requests that later ones wait for.
  std::map<std::string, std::set<std::int64_t>> ahead_;
  std::int64_t last_request_ = 0;
  Condition moved_up_;
};

}  // namespace rein::sdk
