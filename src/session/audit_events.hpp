// The events that record what was allowed, refused and used. `rein sessions show --audit` lists
// them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/fields.hpp"

namespace rein {

/// The last three are no rights, but other things that only the user can give.
enum class Right : std::uint8_t {
  call,
  read,
  write,
  host,
  full_access,
  partial_sandbox,
  sign_off,
  plan,
  answer
};
constexpr auto names_of(Right /*unused*/) {
  return std::array{"call",     "read", "write", "host", "full-access", "partial-sandbox",
                    "sign-off", "plan", "answer"};
}

enum class Verdict : std::uint8_t { once, session, project, refused, unavailable, cancelled };
constexpr auto names_of(Verdict /*unused*/) {
  return std::array{"once", "session", "project", "refused", "unavailable", "cancelled"};
}
constexpr bool is_yes(Verdict verdict) { return verdict <= Verdict::project; }

struct ApprovalAsked {
  static constexpr std::string_view kType = "approval/asked";
  static constexpr bool kIgnorable = true;
  std::string id;
  Right right = Right::call;
  /// All that a yes grants: one exact call, one path or one host.
  std::string target;
  /// Why it is needed, or why it is being asked.
  std::string reason;
  /// What the user should see besides, such as a diff.
  std::string detail;
  /// The title of the subagent that asks, if one does.
  std::string subagent;
  /// What `detail` numbers from 1, if it is a question with answers to choose from.
  std::vector<std::string> options;
  bool takes_several = false;
  static void describe(Fields<ApprovalAsked>& fields);
};

struct ApprovalDecided {
  static constexpr std::string_view kType = "approval/decided";
  static constexpr bool kIgnorable = true;
  std::string id;
  Verdict verdict = Verdict::unavailable;
  /// The user's words with a refusal, or their answer.
  std::string reason;
  static void describe(Fields<ApprovalDecided>& fields);
};

/// A right that the user gave for the rest of the session, or took back.
struct SessionGrant {
  static constexpr std::string_view kType = "approval/granted";
  static constexpr bool kIgnorable = true;
  /// The id of the question.
  std::string state_key;
  Right right = Right::call;
  std::string target;
  /// The working folder, outside which it does not hold.
  std::string cwd;
  bool revoked = false;

  static void describe(Fields<SessionGrant>& fields);
};

/// What the user has set with /permissions, on top of the settings.
struct PermissionsChanged {
  static constexpr std::string_view kType = "permissions/changed";
  static constexpr bool kIgnorable = true;
  std::string state_key = "all";
  bool is_read_only = false;
  /// Rules.
  std::vector<std::string> allow;
  std::vector<std::string> ask;
  std::vector<std::string> deny;

  static void describe(Fields<PermissionsChanged>& fields);
};

/// A decision that nobody was asked about.
struct AccessDecided {
  static constexpr std::string_view kType = "access/decided";
  static constexpr bool kIgnorable = true;
  bool allowed = false;
  /// "rule", "grant", "file", "git", "network" or "limit".
  std::string by;
  std::string target;
  std::string reason;
  static void describe(Fields<AccessDecided>& fields);
};

struct CredentialUsed {
  static constexpr std::string_view kType = "credential/used";
  static constexpr bool kIgnorable = true;
  std::string name;
  /// The method and the address, without its query.
  std::string request;
  static void describe(Fields<CredentialUsed>& fields);
};

struct SandboxStarted {
  static constexpr std::string_view kType = "sandbox/started";
  static constexpr bool kIgnorable = true;
  /// "full", "partial" or "none".
  std::string enforcement;
  std::vector<std::string> writable;
  static void describe(Fields<SandboxStarted>& fields);
};

/// A hook or a plugin changed a call's arguments. These are what was judged and run.
struct ToolRewritten {
  static constexpr std::string_view kType = "tool/rewritten";
  static constexpr bool kIgnorable = true;
  std::string call_id;
  std::string arguments;

  static void describe(Fields<ToolRewritten>& fields) {
    fields.required("callId", &ToolRewritten::call_id);
    fields.required("arguments", &ToolRewritten::arguments);
  }
};

}  // namespace rein
