#pragma once

#include "api/api.hpp"
#include "frontends/acp/updates.hpp"
#include "io/json_rpc.hpp"

namespace rein::acp {

/// The code of a prompt that failed because the provider refused the key.
inline constexpr std::string_view kBadKey = "AUTH";

/// One open session, as its client sees it.
class Session {
 public:
  /// `events` may begin before `status.next_seq`, to tell the history. `models` outlives it.
  Session(Api& api, RpcPeer& peer, Abilities abilities, const std::vector<std::string>& models,
          std::shared_ptr<Subscription> events, SessionStatus status);
  Session(Session&&) = delete;

  /// Passes events on until the session is closed.
  Task<> follow();
  /// Ends when the events so far have been passed on.
  Task<> caught_up();
  /// After the reply that opened it: its commands, and `notes`.
  Task<> introduce(std::vector<std::string> notes);
  /// Tells what has changed of its mode and options.
  Task<> tell_settings();
  JsonObject settings() const;
  const CallConfig& model() const { return status_.model; }

  /// Gives the stop reason.
  Task<Result<std::string>> prompt(SendPrompt message, Stop stop);
  Task<> cancel();
  void send(std::string_view kind, JsonObject update) const;

 private:
  Task<> take(const Event& event);
  Task<> ask(ApprovalAsked asked, JsonObject call, std::shared_ptr<StopSource> settled);
  Task<Result<bool>> begin(SendPrompt message, Stop stop);
  Result<std::string> conclude(const RunResult& result) const;

  Api& api_;
  RpcPeer& peer_;
  Abilities abilities_;
  const std::vector<std::string>& models_;
  std::shared_ptr<Subscription> events_;
  std::string id_;
  SessionStatus status_;
  JsonArray options_;
  Updates updates_;
  std::optional<Timer> output_timer_;
  Seq passed_on_ = 0;
  bool has_ended_ = false;
  Condition advanced_;
  std::optional<EndReason> last_end_;
  /// Is replaced at each cancel, so that it reaches just the prompts before it.
  std::shared_ptr<StopSource> cancelled_ = std::make_shared<StopSource>();
  /// The questions that are with the client, by id.
  std::map<std::string, std::shared_ptr<StopSource>> asked_;
  TaskGroup questions_;
};

}  // namespace rein::acp
