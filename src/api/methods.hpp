// The parameters and replies of each method. A struct names its method and the type of its reply.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "seams/agents.hpp"
#include "seams/commands.hpp"
#include "session/audit_events.hpp"
#include "session/run_events.hpp"

namespace rein {

struct SessionInfo {
  std::string session_id;
  CallConfig model;
  /// Where a subscription starts that is to have all of this run, or only what is still to come.
  Seq first_seq = 0;
  Seq next_seq = 0;
  /// What the user should know of how it was opened, as sentences.
  std::vector<std::string> notes;
  /// Whether it has a goal or a Ralph run that `/goal resume` would carry on.
  bool has_objective = false;
  static void describe(Fields<SessionInfo>& fields);
};

/// Fails before anything is stored if the model is not usable.
struct CreateSession {
  static constexpr std::string_view kMethod = "session/create";
  using Reply = SessionInfo;
  std::string cwd;
  /// Whether this front end answers `approval/asked` events. If not, each is a denial.
  bool interactive = false;
  /// What the caller has had the plugins enforce. It is logged with the first prompt.
  RunRestrictions restrictions;
  /// Whether it is closed as soon as it is idle, so that its turns have to wait for their jobs.
  bool is_headless = false;
  /// A JSON Schema that the answer of each turn has to fit.
  Json output_schema;
  /// In place of the configured one, and of the session's own.
  std::optional<CallConfig> model;
  /// For a new session. Empty for a random one.
  std::string chosen_id;

  static void describe(Fields<CreateSession>& fields);
};

inline constexpr std::string_view kMoreRestricted = "MORE_RESTRICTED";

/// Opens a stored session, or a new branch of it, and repairs what a crash left. Fails before
/// anything is changed if the model is not usable, or if another process has the session.
struct ResumeSession : CreateSession {
  static constexpr std::string_view kMethod = "session/resume";
  std::string session_id;
  bool forks = false;
  /// How many turns a fork begins with. Unset for all.
  std::optional<int> turns;
  /// Whether the session's own model and effort come before the configured ones.
  bool keeps_model = true;
  bool keeps_effort = true;
  /// Whether it fails with `kMoreRestricted` if the session has restrictions that are not given.
  bool keeps_restrictions = true;

  static void describe(Fields<ResumeSession>& fields);
};

struct SentPrompt {
  std::string message_id;
  static void describe(Fields<SentPrompt>& fields);
};

struct PromptImage {
  std::string name;
  /// A PNG, JPEG, GIF or WebP file, in base64.
  std::string data;
  static void describe(Fields<PromptImage>& fields);
};

struct SendPrompt {
  static constexpr std::string_view kMethod = "session/prompt";
  using Reply = SentPrompt;
  std::string session_id;
  std::string text;
  Delivery delivery = Delivery::followup;
  std::vector<PromptImage> images;
  static void describe(Fields<SendPrompt>& fields);
};

struct CommandInfo {
  std::string name;
  std::string usage;
  std::string description;
  static void describe(Fields<CommandInfo>& fields);
};

struct ListCommands {
  static constexpr std::string_view kMethod = "commands/list";
  using Reply = std::vector<CommandInfo>;
  std::string session_id;
  /// Adds entries such as "skill deploy", for a menu.
  bool has_offers = false;
  static void describe(Fields<ListCommands>& fields);
};

struct RunCommand {
  static constexpr std::string_view kMethod = "commands/run";
  using Reply = CommandOutput;
  std::string session_id;
  /// Without the slash.
  std::string name;
  std::string arguments;
  static void describe(Fields<RunCommand>& fields);
};

struct CancelTurn {
  static constexpr std::string_view kMethod = "session/cancel";
  using Reply = Empty;
  std::string session_id;
  std::string reason;
  bool keep_queued = false;
  static void describe(Fields<CancelTurn>& fields);
};

struct AnswerApproval {
  static constexpr std::string_view kMethod = "approval/answer";
  using Reply = Empty;
  std::string session_id;
  ApprovalDecided decision;
  static void describe(Fields<AnswerApproval>& fields);
};

enum class Level : std::uint8_t { stopped, done, verified };
constexpr auto names_of(Level /*unused*/) { return std::array{"stopped", "done", "verified"}; }

enum class Reason : std::uint8_t { completed, error, usage, checks, limit, blocked, cancelled };
constexpr auto names_of(Reason /*unused*/) {
  return std::array{"completed", "error", "usage", "checks", "limit", "blocked", "cancelled"};
}

/// How a session stands after its last turn, read from its log. Counts are for this run, with
/// its subagents and any earlier runs of its goal.
struct RunResult {
  std::string session_id;
  Level level = Level::stopped;
  Reason reason = Reason::cancelled;
  /// The cause and the way on, unless it completed.
  std::string detail;
  /// What the model last said in that turn.
  std::string text;
  std::int64_t steps = 0;
  Usage usage;
  /// Of all its runs, with their cost.
  Usage session_usage;
  /// Unset while the price is unknown.
  std::optional<double> cost_usd;
  std::int64_t duration_ms = 0;
  /// By file tools, and by commands as far as snapshots see them.
  std::vector<std::string> files_changed;
  bool may_have_changed_more = false;
  /// Of the last time that they ran.
  std::vector<CheckResult> checks;
  /// The model has worked since then.
  bool are_checks_earlier = false;
  /// Of a goal or a Ralph run.
  std::optional<std::int64_t> rounds;
  /// Those of `files_changed` that look like tests.
  std::vector<std::string> tests_edited;
  /// False if not even the start of its log could be written, so there is nothing to resume.
  bool is_stored = true;
  static void describe(Fields<RunResult>& fields);
};

/// Replies when the agent is idle.
struct AwaitIdle {
  static constexpr std::string_view kMethod = "session/wait";
  using Reply = RunResult;
  std::string session_id;
  static void describe(Fields<AwaitIdle>& fields);
};

/// Stops the calls on it that are running. Replies when the log is closed. Its subscriptions end
/// once they have read all of it.
struct CloseSession {
  static constexpr std::string_view kMethod = "session/close";
  using Reply = Empty;
  std::string session_id;
  static void describe(Fields<CloseSession>& fields);
};

}  // namespace rein
