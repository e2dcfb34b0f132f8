#include "plugins/policy/permissions/plugin.hpp"

#include "base/text.hpp"
#include "plugins/policy/permissions/rules.hpp"
#include "plugins/policy/permissions/slash_command.hpp"
#include "seams/approvals.hpp"
#include "seams/fs.hpp"
#include "seams/prompt.hpp"
#include "seams/rule_query.hpp"
#include "seams/tools.hpp"

namespace rein {
namespace {

/// What taking back the workspace's files would not bring back.
constexpr auto kAskByDefault = std::to_array<const char*>(
    {"bash(rm *[ /].git *)", "bash(rm *[ /].git/ *)", "bash(rm *[ /].git/[*] *)",
     "bash(git clean* -*[xX]*)", "bash(git push* --force*)", "bash(git push* -f*)",
     "bash(git push* -[a-z]f *)", "bash(git push* +*)", "bash(git push* --delete *)",
     "bash(git push* -d *)", "bash(git push* :*)", "bash(git push* --mirror *)",
     "bash(git reflog expire *)", "bash(git stash clear)", "bash(npm publish *)",
     "bash(cargo publish *)", "bash(twine upload *)"});

struct Config {
  std::vector<std::string> allow;
  std::vector<std::string> ask;
  std::vector<std::string> deny;
  bool default_rules = true;

  static void describe(Fields<Config>& fields) {
    fields.optional("allow", &Config::allow, "Calls that need no approval.");
    fields.optional("ask", &Config::ask, "Calls that need one.");
    fields.optional("deny", &Config::deny, "Calls that never run.");
    fields.optional("defaultRules", &Config::default_rules, "Ask before what cannot be undone.");
  }
};

class Permissions {
 public:
  Permissions(Scope& scope, SessionRules& rules, Approvals& approvals, Fs& fs)
      : rules_(rules), approvals_(approvals), fs_(fs) {
    scope.on(kToolGuard, std::bind_front(&Permissions::guard, this));
    scope.on(kSearchResults, std::bind_front(&Permissions::drop_denied_files, this));
    scope.on(kUnaskedRead, [this](UnaskedRead& read) {
      read.is_allowed = read.is_allowed && may_show("read", read.agent, read.path);
    });
    scope.on(kDescribeSurroundings, [this](Surroundings& surroundings) {
      const auto& deny = rules_.of(surroundings.agent).deny;
      if (!deny.empty())
        surroundings.lines.push_back("The user forbids these calls: " + listed(deny));
    });
  }

 private:
  /// A file in a subagent's worktree is also judged as the one that it is a copy of.
  static Judgement judge(const Rules& rules, Agent& agent, Subject subject) {
    auto judgement = rules.judge(subject);
    const auto& original = root_of(agent).options().cwd;
    if (subject.cwd == original || subject.paths.empty()) return judgement;
    for (auto& path : subject.paths) {
      if (is_within(path, subject.cwd)) path.replace(0, subject.cwd.size(), original);
    }
    subject.cwd = original;
    return std::ranges::max(judgement, rules.judge(subject), {}, &Judgement::ruling);
  }

  Task<Subject> subject_of(const ToolCall& call) const {
    Subject subject{.tool = call.name, .cwd = call.cwd()};
    if (const auto command = text_of(member(call.arguments, "command")); !command.empty())
      subject.command = parse_command_line(command);
    const auto path = text_of(
        member(call.arguments, call.name == "glob" || call.name == "grep" ? "path" : "file_path"));
    if (path.empty() || !rules_.of(call.agent).concern_paths()) co_return subject;
    // A rule holds for the name that was used, and for the file that it leads to.
    subject.paths = {std::filesystem::path(call.absolute(path)).lexically_normal()};
    if (const auto file = co_await fs_.stat(call.actor, call.absolute(path)))
      subject.paths.push_back(file->path);
    co_return subject;
  }

  Task<Result<>> guard(const ToolCall& call) const {
    auto subject = co_await subject_of(call);
    const auto [ruling, reason] = judge(rules_.of(call.agent), call.agent, std::move(subject));
    if (ruling == Ruling::none) co_return {};
    auto question = question_about(call, Right::call, reason);
    if (ruling == Ruling::ask)
      co_return co_await approvals_.ask(call.agent, std::move(question), call.stop);
    call.agent.session().append(
        AccessDecided{ruling == Ruling::allow, "rule", question.target, reason});
    if (ruling == Ruling::allow) co_return {};
    co_return fail(kDenied,
                   "{} Nothing ran. Do not try to get around the rule: do the task without this, "
                   "or say what you need.",
                   reason);
  }

  bool may_show(const char* tool, Agent& agent, const std::string& path) const {
    return judge(rules_.of(agent), agent,
                 {.tool = tool, .cwd = agent.options().cwd, .paths = {path}})
               .ruling < Ruling::ask;
  }

  void drop_denied_files(SearchResults& results) const {
    if (!rules_.of(results.call.agent).concern_paths()) return;
    std::erase_if(results.files, [&](const std::string& path) {
      return !may_show("grep", results.call.agent, results.call.absolute(path));
    });
  }

  SessionRules& rules_;
  Approvals& approvals_;
  Fs& fs_;
};

void answer_query(RuleQuery& query) {
  const auto rule = Rule::parse(query.rule);
  if (!rule) return;
  const auto& call = query.call;
  Subject subject{.tool = call.name, .cwd = call.cwd()};
  if (const auto command = text_of(member(call.arguments, "command")); !command.empty())
    subject.command = parse_command_line(command);
  for (const auto* key : {"file_path", "path"}) {
    if (const auto path = text_of(member(call.arguments, key)); !path.empty())
      subject.paths = {std::filesystem::path(call.absolute(path)).lexically_normal()};
  }
  // A line that cannot be worked out asks under any deny rule, even one for another tool.
  query.fits = (!subject.command || rule->tool == call.name) &&
               Rules{.deny = {*rule}}.judge(subject).ruling != Ruling::none;
}

Result<> parse_into(std::vector<Rule>& rules, const char* key,
                    const std::vector<std::string>& texts) {
  for (const auto& text : texts) {
    auto rule = Rule::parse(text);
    if (!rule) return bad_setting(key, rule.error().message);
    rules.push_back(std::move(*rule));
  }
  return {};
}

Result<> apply(Scope& scope, Config config, Approvals& approvals, Fs& fs, Commands& commands) {
  if (config.default_rules) config.ask.append_range(kAskByDefault);
  scope.on(kRuleQuery, answer_query);
  Rules rules;
  return parse_into(rules.allow, "allow", config.allow)
      .and_then([&] { return parse_into(rules.ask, "ask", config.ask); })
      .and_then([&] { return parse_into(rules.deny, "deny", config.deny); })
      .and_then([&] {
        auto& all = scope.own<SessionRules>(scope, std::move(rules));
        scope.own<Permissions>(scope, all, approvals, fs);
        return commands.add(scope, "permissions", permissions_command(scope, all, approvals));
      });
}

}  // namespace

Plugin permissions_plugin() { return make_plugin("permissions", &apply); }

}  // namespace rein
