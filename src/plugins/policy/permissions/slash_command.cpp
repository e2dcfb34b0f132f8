#include "plugins/policy/permissions/slash_command.hpp"

#include "base/text.hpp"
#include "seams/sandbox.hpp"

namespace rein {
namespace {

constexpr const char* kUsage =
    "[read-only | write | allow RULE | ask RULE | deny RULE | drop RULE | revoke ID]";

struct PermissionsCommand {
  Task<Result<CommandOutput>> operator()(CommandCall call) const {
    const auto end = std::min(call.arguments.find(' '), call.arguments.size());
    const auto verb = lowered(call.arguments.substr(0, end));
    const std::string rest(trimmed(call.arguments.substr(end)));
    if (verb.empty()) co_return overview(call.agent);
    co_return (verb == "revoke" ? revoke(call.agent, rest) : change(call.agent, verb, rest))
        .transform([](std::string text) { return CommandOutput{std::move(text)}; });
  }

  std::string mode_text(Agent& agent) const {
    const auto* sandbox = scope.find<Sandbox>();
    return formatted("Sandbox: {}.",
                     name_of(sandbox ? sandbox->mode_of(agent) : SandboxMode::full_access));
  }

  CommandOutput overview(Agent& agent) const {
    CommandOutput output{.text = mode_text(agent), .question = "Change something?"};
    if (const auto* sandbox = scope.find<Sandbox>())
      output.text += ' ' + sandbox->rights_text(agent);
    const auto& all = rules.of(agent);
    for (const auto& [name, each] :
         {std::pair{"Never", &all.deny}, {"Ask first", &all.ask}, {"Do not ask", &all.allow}}) {
      if (!each->empty())
        output.text += formatted("\n{}: {}", std::string_view(name), listed(*each));
    }
    output.text +=
        "\nTo add a rule: /permissions deny bash(git push *), and the same with ask or allow.";
    const auto added = SessionRules::added_to(agent);
    auto& choices = output.choices;
    choices.push_back({"Leave it as it is"});
    choices.push_back(added.is_read_only
                          ? CommandChoice{"Let it write again", "", "/permissions write"}
                          : CommandChoice{"Let it only read", "", "/permissions read-only"});
    for (const auto* each : {&added.deny, &added.ask, &added.allow}) {
      for (const auto& rule : *each)
        choices.push_back({"Drop the rule " + rule, "", "/permissions drop " + rule});
    }
    const auto offer = [&](const std::vector<Grant>& grants, std::string_view span) {
      for (const auto& [id, right, target] : grants)
        choices.push_back({"Revoke " + target, formatted("{}, for this {}", name_of(right), span),
                           "/permissions revoke " + id});
    };
    offer(session_grants(agent.session().header(), agent.session().state()), "session");
    offer(approvals.project_grants(agent.options().cwd).value_or(std::vector<Grant>()), "project");
    return output;
  }

  Result<std::string> revoke(Agent& agent, const std::string& id) const {
    auto& session = agent.session();
    const auto grants = session_grants(session.header(), session.state());
    const auto grant = std::ranges::find(grants, id, &Grant::id);
    if (grant == grants.end())
      return approvals.revoke(agent.options().cwd, id).transform([] { return "Revoked."; });
    session.append(grant->revocation());
    return "Revoked.";
  }

  Result<std::string> change(Agent& agent, const std::string& verb, const std::string& rule) const {
    auto added = SessionRules::added_to(agent);
    if (verb == "read-only" || verb == "write") {
      added.is_read_only = verb != "write";
      rules.change(agent, std::move(added));
      return mode_text(agent) +
             (verb == "write" ? " For more than it began with, start rein again with --sandbox."
                              : "");
    }
    const std::map<std::string, std::vector<std::string>*> lists{
        {"allow", &added.allow}, {"ask", &added.ask}, {"deny", &added.deny}};
    if (verb != "drop" && !lists.contains(verb))
      return fail(kBadConfig, "Write /permissions {}.", std::string_view(kUsage));
    if (const auto parsed = Rule::parse(rule); !parsed)
      return fail(kBadConfig, "/permissions {} {}", verb, parsed.error().message);
    std::size_t dropped = 0;
    for (const auto& [name, list] : lists) dropped += std::erase(*list, rule);
    if (verb == "drop" && dropped == 0)
      return fail(kBadConfig,
                  "No rule {} was added to this session. Others are in the settings or flags.",
                  rule);
    if (verb != "drop") lists.at(verb)->push_back(rule);
    rules.change(agent, std::move(added));
    return formatted("For this session: {} {}", verb, rule);
  }

  Scope& scope;
  SessionRules& rules;
  Approvals& approvals;
};

}  // namespace

SlashCommand permissions_command(Scope& scope, SessionRules& rules, Approvals& approvals) {
  return {kUsage, "Show or change what the agent may do",
          PermissionsCommand{scope, rules, approvals}};
}

}  // namespace rein
