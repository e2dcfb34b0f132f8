#include "io/json_rpc.hpp"

#include "base/codec.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

constexpr std::size_t kMuchUnsent = 1U << 20U;
constexpr std::size_t kMostRequests = 100'000;

bool is_id(const Json& id) { return id.is_string() || id.is_number(); }

}  // namespace

RpcError RpcError::of(const Error& error, int code) {
  return {code, error.message, JsonObject{{"code", error.code}}};
}

RpcError RpcError::from(const Json& error) {
  return {from_json<int>(member(error, "code")).value_or(kFailed),
          std::string(text_of(member(error, "message"))), member(error, "data")};
}

Json RpcError::json() const {
  JsonObject error{{"code", code}, {"message", message}};
  if (!data.is_null()) error["data"] = data;
  return error;
}

void RpcPeer::send(JsonObject message) {
  if (closed_) return;
  message["jsonrpc"] = "2.0";
  unsent_.append(json_text(Json(std::move(message)))).push_back('\n');
  queue_changed_.notify();
}

void RpcPeer::notify(std::string_view method, Json params) {
  JsonObject message{{"method", method}};
  if (!params.is_null()) message["params"] = std::move(params);
  send(std::move(message));
}

Task<RpcResult> RpcPeer::call(std::string method, Json params, Stop stop) {
  const RpcError cancelled{RpcError::kCancelled, "The request was cancelled."};
  if (stop.requested()) co_return std::unexpected(cancelled);
  const auto id = ++last_id_;
  JsonObject message{{"id", id}, {"method", method}};
  if (!params.is_null()) message["params"] = std::move(params);
  send(std::move(message));
  auto& pending = pending_[id];
  while (!pending.result && !closed_ && !stop.requested()) co_await pending.settled.wait(stop);
  auto result = std::move(pending.result);
  pending_.erase(id);
  if (result) co_return std::move(*result);
  if (closed_) co_return std::unexpected(RpcError{RpcError::kClosed, *closed_});
  if (method != "initialize") notify(options_.cancel_method, JsonObject{{"requestId", id}});
  co_return std::unexpected(cancelled);
}

void RpcPeer::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto end = bytes.find('\n');
    const auto piece = bytes.substr(0, end);
    if (!is_skipping_ && unread_.size() + piece.size() > options_.longest_line) {
      refuse(RpcError::kInvalidRequest,
             formatted("A message may have at most {}.",
                       size_text(static_cast<std::int64_t>(options_.longest_line))),
             nullptr, unread_.empty() ? piece : unread_);
      unread_ = std::string();
      is_skipping_ = true;
    }
    if (!is_skipping_) unread_ += piece;
    if (end == std::string_view::npos) return;
    bytes.remove_prefix(end + 1);
    if (!std::exchange(is_skipping_, false)) take_line(std::exchange(unread_, {}));
  }
}

void RpcPeer::take_line(std::string_view line) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (trimmed(line).empty()) return;
  auto message = parse_json(line);
  if (message) {
    receive(std::move(*message));
  } else {
    refuse(RpcError::kParse, "The line is not JSON: " + message.error().message, nullptr, line);
  }
}

void RpcPeer::refuse(int code, std::string message, const Json& id, std::string_view line) {
  if (options_.on_noise) {
    options_.on_noise(line);
  } else {
    send({{"id", id}, {"error", RpcError{code, std::move(message)}.json()}});
  }
}

void RpcPeer::receive(Json message) {
  if (closed_) return;
  const auto& id = member(message, "id");
  const auto& method = member(message, "method");
  auto* object = message.if_object();
  if (object && method.is_null() && (object->contains("result") || object->contains("error"))) {
    const auto found = pending_.find(integer_of(id).value_or(0));
    if (found == pending_.end()) return;
    const auto& error = member(message, "error");
    found->second.result = error.is_null()
                               ? RpcResult(std::in_place, std::move((*object)["result"]))
                               : std::unexpected(RpcError::from(error));
    found->second.settled.notify();
  } else if (!object || !method.is_string() || member(message, "jsonrpc") != "2.0" ||
             !(id.is_null() || is_id(id))) {
    refuse(RpcError::kInvalidRequest,
           R"(A message is one object with "jsonrpc": "2.0", a "method" and perhaps an "id".)",
           is_id(id) ? id : Json(), json_text(message));
  } else if (!id.is_null() && requests_.size() >= kMostRequests) {
    send(
        {{"id", id},
         {"error", RpcError{RpcError::kFailed, "Too many requests are open. Wait for some answers."}
                       .json()}});
  } else if (!id.is_null()) {
    const auto entry = requests_.emplace(json_text(id), std::make_shared<StopSource>());
    answering_.spawn(answer(std::move(*object), entry->second));
  } else if (text_of(method) == options_.cancel_method) {
    const auto found = requests_.find(json_text(member(member(message, "params"), "requestId")));
    if (found != requests_.end()) found->second->request({.kind = StopCause::kUser});
  } else if (options_.on_notification) {
    auto params = std::move((*object)["params"]);
    options_.on_notification(text_of(member(message, "method")), std::move(params));
  }
}

Task<> RpcPeer::answer(JsonObject request, std::shared_ptr<StopSource> stop) {
  const std::string method(text_of(request["method"]));
  RpcResult result = unknown_method(method);
  try {
    if (options_.on_request)
      result = co_await options_.on_request(method, std::move(request["params"]), stop->stop());
  } catch (...) {
    result = std::unexpected(RpcError::of(current_exception_error().error()));
  }
  const auto [first, last] = requests_.equal_range(json_text(request["id"]));
  requests_.erase(std::ranges::find(first, last, stop, [](auto& each) { return each.second; }));
  JsonObject reply{{"id", request["id"]}};
  reply[result ? "result" : "error"] = result ? std::move(*result) : result.error().json();
  send(std::move(reply));
}

Task<std::string> RpcPeer::outgoing(Stop stop) {
  while (unsent_.empty() && !closed_ && !stop.requested()) co_await queue_changed_.wait(stop);
  if (unsent_.size() >= kMuchUnsent) queue_changed_.notify();
  co_return stop.requested() ? "" : std::exchange(unsent_, {});
}

Task<bool> RpcPeer::room(Stop stop) {
  co_await queue_changed_.until([this] { return closed_ || unsent_.size() < kMuchUnsent; }, stop);
  co_return !closed_ && !stop.requested();
}

void RpcPeer::close(std::string why) {
  if (closed_) return;
  closed_ = std::move(why);
  for (auto& [id, pending] : pending_) pending.settled.notify();
  for (const auto& [id, stop] : requests_) stop->request({.kind = StopCause::kDisposed});
  queue_changed_.notify();
}

}  // namespace rein
