// One end of a JSON-RPC 2.0 conversation with a message on each line. It does no I/O: its owner
// passes what arrives to `feed`, and sends what `outgoing` gives.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "async/task_group.hpp"
#include "base/json.hpp"

namespace rein {

struct RpcError {
  static constexpr int kParse = -32'700;
  static constexpr int kInvalidRequest = -32'600;
  static constexpr int kUnknownMethod = -32'601;
  static constexpr int kInvalidParams = -32'602;
  static constexpr int kFailed = -32'603;
  static constexpr int kCancelled = -32'800;
  static constexpr int kNotFound = -32'002;
  /// Never sent: the conversation ended before the answer came.
  static constexpr int kClosed = -32'099;

  int code = kFailed;
  std::string message;
  Json data;

  /// Its code is kept in `data`.
  static RpcError of(const Error& error, int code = kFailed);
  static RpcError from(const Json& error);
  Json json() const;
};

using RpcResult = std::expected<Json, RpcError>;

inline std::unexpected<RpcError> unknown_method(std::string_view method) {
  return std::unexpected(
      RpcError{RpcError::kUnknownMethod, "There is no method \"" + std::string(method) + "\"."});
}

struct RpcOptions {
  /// Answers the other end's requests, any number at once. Unset, every method is unknown.
  std::function<Task<RpcResult>(std::string method, Json params, Stop stop)> on_request;
  /// Called in the order of arrival.
  std::function<void(std::string_view method, Json params)> on_notification;
  /// If set, it gets each line that is no message. Otherwise that is answered with an error.
  std::function<void(std::string_view line)> on_noise;
  /// The notification by which either end gives up on its request "requestId".
  std::string cancel_method = "$/cancel_request";
  std::size_t longest_line = 64U << 20U;
};

class RpcPeer {
 public:
  explicit RpcPeer(RpcOptions options) : options_(std::move(options)) {}
  RpcPeer(RpcPeer&&) = delete;

  /// On `stop` it tells the other end, and fails at once with `kCancelled`.
  Task<RpcResult> call(std::string method, Json params, Stop stop);
  void notify(std::string_view method, Json params);

  void feed(std::string_view bytes);
  /// For a transport that has its own framing.
  void receive(Json message);
  /// Waits for whole lines to send. Empty on `stop`, and once it is closed and all is sent.
  Task<std::string> outgoing(Stop stop);
  /// Waits while much is unsent, so that a slow reader holds back whoever streams to it.
  Task<bool> room(Stop stop);

  std::size_t unsent_bytes() const { return unsent_.size(); }

  /// Fails each call, now and later, with that message, and stops the requests being answered.
  void close(std::string why);
  bool is_closed() const { return closed_.has_value(); }
  /// Ends when no request is being answered. The owner must await it.
  Task<> drain() { return answering_.drain(); }

 private:
  void take_line(std::string_view line);
  void refuse(int code, std::string message, const Json& id, std::string_view line);
  void send(JsonObject message);
  Task<> answer(JsonObject request, std::shared_ptr<StopSource> stop);

  struct Pending {
    std::optional<RpcResult> result;
    Condition settled;
  };

  RpcOptions options_;
  std::string unread_;
  bool is_skipping_ = false;
  std::string unsent_;
  Condition queue_changed_;
  std::int64_t last_id_ = 0;
  std::map<std::int64_t, Pending> pending_;
  /// By the text of their ids.
  std::multimap<std::string, std::shared_ptr<StopSource>> requests_;
  TaskGroup answering_;
  std::optional<std::string> closed_;
};

}  // namespace rein
