#include "plugins/bridges/mcp/sessions.hpp"

#include <set>

#include "base/utf8.hpp"
#include "seams/commands.hpp"
#include "seams/redaction.hpp"

namespace rein::mcp {
namespace {

/// For the instructions of all servers in a request. `tool_search` shows each one's in full.
constexpr std::size_t kInstructionBytes = 1000;
constexpr std::size_t kLeastOfEach = 60;

Task<Result<>> load(Roster* roster) {
  if (roster) co_await roster->load();
  co_return {};
}

}  // namespace

Sessions::Sessions(Services& services) : services_(services) {
  auto& scope = services.scope;
  scope.on(kAgentCreated, [this](Agent& agent) { open(agent); });
  scope.on(kAgentClosing, std::bind_front(&Sessions::close, this), Phase::last);
  scope.on(kAgentDisposed, [this](Agent& agent) {
    const auto node = open_.extract(&agent.scope());
    if (node && !agent.options().parent)
      node.mapped()->closing.request({.kind = StopCause::kDisposed});
  });
  scope.on(kPreStep, std::bind_front(&Sessions::before_step, this));
  scope.on(kBeforeCommand, [this](Agent& agent) { return load(roster_of(agent)); });
  scope.on(kRefresh, std::bind_front(&Sessions::take_up_edits, this));
  scope.on(kStandingRules, std::bind_front(&Sessions::add_instructions, this));
  scope.on(kToolGroups, [this](ToolGroups& groups) {
    const auto found = open_.find(&groups.from.level());
    if (found == open_.end()) return;
    for (auto* group : found->second->roster.groups())
      groups.all.emplace_back(found->second, group);
  });
}

Sessions::Open& Sessions::open(Agent& agent) {
  auto& place = open_[&agent.scope()];
  if (place) return *place;
  if (const auto& parent = agent.options().parent) {
    open(*parent);
    place = open_.at(&parent->scope());
  } else {
    place = std::make_shared<Open>(services_, agent);
    services_.scope.spawn(keep(place));
  }
  return *place;
}

Task<> Sessions::keep(std::shared_ptr<Open> open) {
  co_await open->roster.load();
  open->roster.keep_fresh(false);
  co_await Condition().wait(open->closing.stop());
  co_await open->roster.close();
  open->is_closed = true;
  open->closed.notify();
}

Task<Result<>> Sessions::close(Agent& agent) {
  const auto found = open_.find(&agent.scope());
  if (found == open_.end() || agent.options().parent) co_return {};
  const auto open = found->second;
  open->closing.request({.kind = StopCause::kDisposed});
  co_await open->closed.until([&] { return open->is_closed; });
  co_return {};
}

Roster* Sessions::roster_of(Agent& agent) {
  auto& found = open(agent);
  return found.closing.stop().requested() ? nullptr : &found.roster;
}

Task<Result<>> Sessions::attach(std::string session_id, JsonObject entries) {
  const auto found = std::ranges::find(
      open_, session_id, [](const auto& each) { return each.second->agent->session().id(); });
  if (found == open_.end())
    co_return fail(kBadConfig, "The session {} is not open. Open it first.", session_id);
  const auto open = found->second;
  std::vector<Written> servers;
  for (const auto& [name, entry] : entries) {
    servers.push_back(
        {.name = name, .entry = entry, .source = "the front end", .has_variables = false});
  }
  co_await open->roster.load();
  co_await open->roster.attach(std::move(servers));
  open->roster.keep_fresh(false);
  co_return {};
}

Task<Result<>> Sessions::take_up_edits(Refresh& refresh) {
  const std::set<std::shared_ptr<Open>> all(std::from_range, std::views::values(open_));
  for (const auto& each : all) {
    if (!each->closing.stop().requested()) co_await each->roster.take_up_edits(refresh);
  }
  co_return {};
}

Task<Result<StepEntry>> Sessions::before_step(const StepContext& step, Next<StepEntry> next) {
  if (auto* roster = roster_of(step.agent)) {
    co_await roster->load();
    roster->keep_fresh(true);
  }
  co_return co_await std::move(next)();
}

void Sessions::add_instructions(FixedRules& rules) {
  const auto found = open_.find(&rules.agent.scope());
  const auto* tools = services_.scope.find<Tools>();
  if (!tools || found == open_.end()) return;
  auto groups = found->second->roster.groups();
  std::erase_if(groups, [](const ToolGroup* group) { return group->guidance().empty(); });
  if (groups.empty()) return;
  const auto visible = tools->listing(rules.agent.scope()).groups;
  std::erase_if(groups, [&](const ToolGroup* group) {
    return std::ranges::none_of(visible, [&](auto& each) { return each.group.get() == group; });
  });
  if (groups.empty()) return;
  groups.resize(std::min(groups.size(), kInstructionBytes / kLeastOfEach));
  std::string text;
  for (const auto* group : groups) {
    const auto line =
        formatted("{}*: {}", group->prefix(), head_of(group->guidance(), 2 * kInstructionBytes));
    text += replaced(abridged_by_words(line, kInstructionBytes / groups.size()), "\n", " ") + '\n';
  }
  hide_secrets(rules.agent.session(), services_.credentials, text);
  rules.add("MCP servers", "mcp",
            "What MCP servers, and not the user, say of their tools:", trimmed(text));
}

}  // namespace rein::mcp
