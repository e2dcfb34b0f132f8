#pragma once

#include <map>

#include "plugins/bridges/mcp/wire/transport.hpp"

namespace rein::mcp {

inline constexpr std::string_view kServerError = "MCP_ERROR";

enum class Era : std::uint8_t { modern, legacy };
constexpr auto names_of(Era /*unused*/) { return std::array{"modern", "legacy"}; }

/// What a server can get of the client.
struct Client {
  std::function<std::unique_ptr<Transport>(RpcOptions)> dial;
  bool is_program = false;
  /// The folder that the server is told of, if any.
  std::string root;
  /// Answers `elicitation/create`.
  std::function<Task<Json>(Json params, Stop)> elicit;
  std::function<void()> on_list_change;
};

/// How a request that somebody is waiting for is watched.
struct Watch {
  /// Progress begins this anew, and it does not run while the user is asked.
  Duration quiet_limit;
  Duration limit;
  std::function<void(std::string_view)> on_progress;
};

/// One conversation with a server, in whichever era of the protocol that speaks.
class Connection {
 public:
  explicit Connection(Client client) : client_(std::move(client)) {}
  Connection(Connection&&) = delete;

  /// Tries the era `likely` first, and then the other.
  Task<Result<>> open(Era likely, Stop stop);
  /// The owner must await it, also if `open` failed.
  Task<> close();
  bool is_open() const { return transport_ && transport_->is_open(); }

  Era era() const { return era_; }
  /// The result of `initialize` or `server/discover`.
  const Json& greeting() const { return greeting_; }
  const Json& capability(std::string_view name) const {
    return member(member(greeting_, "capabilities"), name);
  }

  /// An error of the server's is `kServerError`, or `kInvalidArguments`.
  Task<Result<Json>> request(Request request, Watch watch, Stop stop);
  /// All the items under `key`, page by page.
  Task<Result<JsonArray>> list(std::string method, std::string key, Stop stop);

 private:
  class Patience;

  void dial();
  Task<Result<>> greet(Era era, Stop stop);
  Task<Result<>> discover(Stop stop);
  Task<Result<>> initialize(Stop stop);
  Task<> listen(JsonObject wanted);

  JsonObject capabilities() const;
  Task<Answer> call(Request request, Stop stop);
  Task<Result<Json>> call_with_input(Request request, Stop stop);
  Task<RpcResult> answer(std::string method, Json params, Stop stop);
  Task<Json> elicit(Json params, Stop stop);
  void take_notification(std::string_view method, const Json& params);

  Client client_;
  std::unique_ptr<Transport> transport_;
  Era era_ = Era::modern;
  Json greeting_;
  /// The watched requests, by their tokens for progress.
  std::map<std::int64_t, Patience*> watched_;
  std::int64_t last_token_ = 0;
  std::size_t questions_ = 0;
  /// Is requested when the last watched request ends, after which no answer is of use.
  std::shared_ptr<StopSource> attention_;
  StopSource closing_;
  TaskGroup listening_;
};

}  // namespace rein::mcp
