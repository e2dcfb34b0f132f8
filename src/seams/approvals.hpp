// The seam for asking the user, and for what they have granted.
#pragma once

#include <string>
#include <vector>

#include "seams/tool.hpp"
#include "session/audit_events.hpp"

namespace rein {

inline constexpr std::string_view kDenied = "DENIED";

struct ApprovalRequest {
  Agent& agent;
  const ApprovalAsked& question;
  Stop stop;
};

/// A front end with a user listens here. With no listener, the verdict is `unavailable`.
inline constexpr Waterfall<const ApprovalRequest, ApprovalDecided> kApprovalRequest{
    "approval/request"};

/// A question is about to wait for the user.
inline constexpr Emit<const ApprovalRequest> kApprovalWaiting{"approval/waiting"};

struct Grant {
  std::string id;
  Right right = Right::call;
  std::string target;

  /// The event that takes back one that was given for a session.
  SessionGrant revocation() const { return {id, right, target, "", true}; }

  static void describe(Fields<Grant>& fields) {
    fields.required("id", &Grant::id);
    fields.required("right", &Grant::right);
    fields.required("target", &Grant::target);
  }
};

/// What was granted for this very session in its present folder, and not taken back.
std::vector<Grant> session_grants(const SessionHeader& header, const SessionState& state);

/// A subagent has the grants of its root, in whose session its questions are asked and logged.
class Approvals {
 public:
  static constexpr std::string_view kService = "approvals";
  virtual ~Approvals() = default;

  /// Succeeds if the right was granted before, or is now. The error is worded for the model.
  ///
  /// "Once" for a path or a host lasts until the end of the next call that can use it.
  virtual Task<Result<>> ask(Agent& agent, ApprovalAsked question, Stop stop) = 0;

  /// Asks a question whose answer grants nothing.
  virtual Task<ApprovalDecided> consult(Agent& agent, ApprovalAsked question, Stop stop) = 0;

  /// The targets for which the agent holds that right now.
  virtual std::vector<std::string> granted(Agent& agent, Right right) = 0;

  /// What is remembered for the project in that folder.
  virtual Result<std::vector<Grant>> project_grants(const std::string& folder) = 0;
  virtual Result<> revoke(const std::string& folder, const std::string& id) = 0;
};

/// What the arguments of an edit or a write remove and add, as lines that start with - and +.
std::string change_in(const Json& arguments);

/// A question that shows the call exactly, and whose target is no wider than the call.
ApprovalAsked question_about(const ToolCall& call, Right right, std::string reason);

inline bool has_someone_to_ask(Agent& agent) {
  return !root_of(agent).scope().listeners(&kApprovalRequest).empty();
}

}  // namespace rein
