#pragma once

#include "frontends/acp/updates.hpp"
#include "io/json_rpc.hpp"
#include "session/audit_events.hpp"

namespace rein::acp {

struct Question {
  std::string session_id;
  ApprovalAsked asked;
  /// The `tool_call` that it is about. Empty if it stands by itself.
  JsonObject call;
};

/// Asks through `session/request_permission`, or for an answer in words through a form. Anything
/// but a clear yes is a no.
Task<ApprovalDecided> put_to_user(RpcPeer& peer, Abilities abilities, Question question, Stop stop);

}  // namespace rein::acp
