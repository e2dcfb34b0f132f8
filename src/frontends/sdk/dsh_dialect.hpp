#pragma once

#include "frontends/sdk/feeds.hpp"
#include "frontends/serving/hub.hpp"

namespace rein::sdk {

/// What a client of DeepSeek Harness expects beyond rein's own methods: settings that come with
/// "initialize", sessions that a first prompt creates, and events that it need not subscribe to.
class DshDialect {
 public:
  DshDialect(Hub& hub, Feeds& feeds) : hub_(hub), feeds_(feeds) {}

  Task<Result<>> initialize(Json params);
  /// Whether `call` is the one to answer.
  bool takes(std::string_view method, const Json& params) const;
  Task<Result<Json>> call(std::string method, Json params, Stop stop);

 private:
  Task<Result<>> open(std::string_view method, JsonObject params);
  Task<Result<>> ensure_open(std::string id);
  Task<Result<>> resume(std::string id);
  Task<Result<Json>> prompt(std::string id, Json blocks, Stop stop);
  Task<Result<Json>> move(std::string id, std::string path);
  Task<Result<>> reopen(std::string_view method, JsonObject params);

  Hub& hub_;
  Feeds& feeds_;
  /// For each session that it opens. Unset for a client that has named a protocol version.
  std::optional<JsonObject> opening_;
  std::set<std::string> being_opened_;
  Condition opened_;
  /// The folders in which sessions that have since moved began.
  std::map<std::string, std::string> origins_;
};

}  // namespace rein::sdk
