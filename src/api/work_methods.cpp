#include "api/work_methods.hpp"

#include "api/subscription.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "kernel/dispatch.hpp"
#include "seams/checks.hpp"
#include "seams/mcp.hpp"
#include "seams/reloading.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestTitle = 200;

template <class Service>
Result<Leased<Service>> service_of(Agent& agent) {
  if (auto service = agent.scope().borrow<Service>()) return service;
  return fail(kBadConfig, "No row provides the service \"{}\". See rein config dump.",
              Service::kService);
}

Task<> prepare_commands(Agent& agent) {
  if (agent.status() == Status::idle) co_await take_up_edits(agent.scope());
  if (agent.status() == Status::idle)
    std::ignore = co_await dispatch(agent.scope(), kBeforeCommand, agent);
}

Answer<ListCommands> list_commands(Agent& agent, ListCommands params, Stop /*stop*/) {
  if (params.has_offers) co_await prepare_commands(agent);
  std::vector<CommandInfo> all;
  for (const auto& [name, rank, command] : agent.scope().find<Commands>()->visible(agent.scope())) {
    all.push_back({name, command->usage, command->description});
    if (!params.has_offers || !command->offers) continue;
    for (auto& [word, description] : command->offers(agent))
      all.push_back({formatted("{} {}", name, word), "[...]", std::move(description)});
  }
  co_return all;
}

Answer<RunCommand> run_command(OpenSession& open, RunCommand params, Stop stop) {
  auto& agent = *open.agent;
  const auto& scope = agent.scope();
  co_await prepare_commands(agent);
  const auto& commands = *scope.find<Commands>();
  const auto command = commands.find(scope, params.name);
  if (!command)
    co_return fail(kBadConfig, "There is no command /{}. {}", params.name,
                   suggestion(params.name, commands.names(scope)));
  auto output = co_await command->run(
      {agent, valid_utf8(std::string(trimmed(params.arguments))), std::move(stop)});
  if (output && output->has_begun) open.log_restrictions();
  co_return output;
}

Answer<StartGoal> start_goal(OpenSession& open, StartGoal params, Stop stop) {
  const auto output = co_await run_command(
      open, {"", std::string(name_of(params.kind)), "-- " + params.objective}, std::move(stop));
  if (!output) co_return fail(output.error());
  if (!output->has_begun)
    co_return fail(
        kBadConfig,
        "A Ralph run would clear this session's conversation. Start it in a new session.");
  co_return open.agent->session().own_fact<Pursuit>();
}

Answer<ControlGoal> control_goal(OpenSession& open, ControlGoal params, Stop stop) {
  if (params.objective.empty() == (params.action == GoalAction::edit))
    co_return fail(kInvalidParams,
                   R"("objective" goes with the action "edit", and with no other.)");
  const auto output = co_await run_command(
      open, {"", "goal", formatted("{} {}", name_of(params.action), params.objective)},
      std::move(stop));
  co_return output.transform(
      [&](const CommandOutput&) { return open.agent->session().own_fact<Pursuit>(); });
}

Answer<AddCheck> add_check(OpenSession& open, AddCheck params, Stop stop) {
  const auto word = lowered(trimmed(params.command));
  if (word.empty()) co_return fail(kInvalidParams, "A check needs a command.");
  // Alone, these words would take the checks away.
  if (word == "clear" || word == "off") params.command += " ;";
  co_return (co_await run_command(open, {"", "verify", std::move(params.command)}, std::move(stop)))
      .transform([](const CommandOutput&) { return Empty{}; });
}

Answer<RunChecks> run_checks(Agent& agent, RunChecks /*params*/, Stop stop) {
  co_await prepare_commands(agent);
  const auto checks = need_idle({agent}).and_then([&] { return service_of<Checks>(agent); });
  const auto fixed = checks ? co_await (*checks)->fix(agent) : fail(checks.error());
  if (!fixed) co_return fail(fixed.error());
  if (agent.session().own_fact<ChecksFixed>().all().empty())
    co_return fail(kBadConfig, "The session has no checks. Add one with checks/add.");
  co_return co_await (*checks)->judge(agent, std::move(stop), Judge::person);
}

Answer<AttachServers> attach_servers(Agent& agent, AttachServers params, Stop /*stop*/) {
  const auto mcp = service_of<McpServers>(agent);
  const auto attached =
      mcp ? co_await (*mcp)->attach(params.session_id, to_json(params.servers).as_object())
          : fail(mcp.error());
  co_return attached.transform([] { return Empty{}; });
}

Answer<RenameSession> rename(Agent& agent, RenameSession params, Stop /*stop*/) {
  const auto title = trimmed(params.title);
  if (title.empty() || title.size() > kLongestTitle || title.contains('\n'))
    co_return fail(kInvalidParams, "A title is one line of at most {} bytes.", kLongestTitle);
  agent.session().append(SessionTitled{std::string(title)});
  co_return (co_await agent.session().sync()).transform([] { return Empty{}; });
}

}  // namespace

void add_work_methods(MethodTable& table, const OpenSessions& sessions) {
  table.add<ListCommands>("The slash commands.", sessions.held(&list_commands));
  table.add<RunCommand>("Runs a slash command.",
                        sessions.held<RunCommand>(std::function(run_command)));
  table.add<StartGoal>("Begins a goal or a Ralph run. session/wait replies when it has ended.",
                       sessions.held<StartGoal>(std::function(start_goal)));
  table.add<ControlGoal>("Shows the goal, or changes it.",
                         sessions.held<ControlGoal>(std::function(control_goal)));
  table.add<AddCheck>("Adds a command that has to pass before the work counts as verified.",
                      sessions.held<AddCheck>(std::function(add_check)));
  table.add<RunChecks>("Runs the checks now.", sessions.held(&run_checks));
  table.add<AttachServers>("Gives the session MCP servers until it closes.",
                           sessions.held(&attach_servers));
  table.add<RenameSession>("Sets its title.", sessions.held(&rename));
}

Result<> add_client_tool(Agent& agent, const ForeignTool& tool) {
  auto& scope = agent.scope();
  auto& tools = *scope.find<Tools>();
  const auto& name = tool.schema().name;
  if (std::ranges::contains(tools.registered(scope), name))
    return fail(kInvalidParams, "There is a tool \"{}\" already. Choose another name.", name);
  scope.on(kChildCreated, [tool](Agent& child) { std::ignore = add_client_tool(child, tool); });
  return tools.add_tool(scope, std::make_unique<ForeignTool>(tool));
}

void StartGoal::describe(Fields<StartGoal>& fields) {
  fields.required("sessionId", &StartGoal::session_id);
  fields.required("objective", &StartGoal::objective).not_empty();
  fields.optional("kind", &StartGoal::kind,
                  "A goal keeps one history, and Ralph begins each round clean.");
}

void ControlGoal::describe(Fields<ControlGoal>& fields) {
  fields.required("sessionId", &ControlGoal::session_id);
  fields.optional("action", &ControlGoal::action);
  fields.optional("objective", &ControlGoal::objective, "For edit.");
}

void AddCheck::describe(Fields<AddCheck>& fields) {
  fields.required("sessionId", &AddCheck::session_id);
  fields.required("command", &AddCheck::command);
}

void RunChecks::describe(Fields<RunChecks>& fields) {
  fields.required("sessionId", &RunChecks::session_id);
}

void AttachServers::describe(Fields<AttachServers>& fields) {
  fields.required("sessionId", &AttachServers::session_id);
  fields.required("servers", &AttachServers::servers, "By name, as in .mcp.json.");
}

void RenameSession::describe(Fields<RenameSession>& fields) {
  fields.required("sessionId", &RenameSession::session_id);
  fields.required("title", &RenameSession::title);
}

}  // namespace rein
