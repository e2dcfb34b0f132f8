// The methods for goals and checks, and for what a client adds to a session.
#pragma once

#include "api/open_sessions.hpp"
#include "seams/foreign_tool.hpp"

namespace rein {

struct StartGoal {
  static constexpr std::string_view kMethod = "goal/start";
  using Reply = Pursuit;
  std::string session_id;
  std::string objective;
  PursuitKind kind = PursuitKind::goal;

  static void describe(Fields<StartGoal>& fields);
};

enum class GoalAction : std::uint8_t { status, pause, resume, edit, clear };
constexpr auto names_of(GoalAction /*unused*/) {
  return std::array{"status", "pause", "resume", "edit", "clear"};
}

struct ControlGoal {
  static constexpr std::string_view kMethod = "goal/control";
  using Reply = Pursuit;
  std::string session_id;
  GoalAction action = GoalAction::status;
  std::string objective;

  static void describe(Fields<ControlGoal>& fields);
};

struct AddCheck {
  static constexpr std::string_view kMethod = "checks/add";
  using Reply = Empty;
  std::string session_id;
  std::string command;

  static void describe(Fields<AddCheck>& fields);
};

struct RunChecks {
  static constexpr std::string_view kMethod = "checks/run";
  using Reply = ChecksJudged;
  std::string session_id;

  static void describe(Fields<RunChecks>& fields);
};

struct AttachServers {
  static constexpr std::string_view kMethod = "mcp/attach";
  using Reply = Empty;
  std::string session_id;
  std::map<std::string, Json> servers;

  static void describe(Fields<AttachServers>& fields);
};

struct RenameSession {
  static constexpr std::string_view kMethod = "session/rename";
  using Reply = Empty;
  std::string session_id;
  std::string title;

  static void describe(Fields<RenameSession>& fields);
};

/// Also adds the methods for slash commands, on which the others rest.
void add_work_methods(MethodTable& table, const OpenSessions& sessions);

/// For the agent, and for each subagent that it starts from now on.
Result<> add_client_tool(Agent& agent, const ForeignTool& tool);

}  // namespace rein
