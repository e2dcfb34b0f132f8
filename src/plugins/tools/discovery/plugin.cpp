#include "plugins/tools/discovery/plugin.hpp"

#include <map>

#include "async/clock.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "seams/tools.hpp"
#include "seams/view.hpp"

namespace rein {
namespace {

constexpr std::size_t kMostFound = 5;
/// With more tools than this in a group, the list has only their names; with more than the next,
/// only their number.
constexpr std::size_t kMostDescribed = 24;
constexpr std::size_t kMostNamed = 40;
constexpr std::size_t kLongestHint = 70;

/// How long a search waits for a server that is starting.
constexpr Duration kLongestWait = std::chrono::seconds(15);

/// "prefix__" for a tool that has one, and "" for any other.
std::string_view prefix_of(std::string_view name) {
  const auto end = name.rfind("__");
  return end == std::string::npos ? "" : name.substr(0, end + 2);
}

std::string hint_for(const ToolSchema& tool) {
  const auto& text = tool.description;
  return formatted("{}: {}", tool.name,
                   abridged_by_words(text.substr(0, text.find('.')), kLongestHint));
}

std::string summary_of(const ToolListing& listing) {
  std::map<std::string_view, std::vector<std::string_view>> groups;
  for (const auto& tool : listing.tools)
    groups[prefix_of(tool->schema().name)].emplace_back(tool->schema().name);
  std::vector<std::string> lines;
  if (groups[""].size() <= kMostDescribed) {
    groups.erase("");
    for (const auto& tool : listing.tools) {
      if (prefix_of(tool->schema().name).empty()) lines.push_back(hint_for(tool->schema()));
    }
  }
  auto total = listing.tools.size();
  for (const auto& [group, names] : listing.groups) {
    total += names.size();
    if (!names.empty()) groups[group->prefix()].append_range(names);
  }
  for (const auto& [prefix, names] : groups) {
    const bool are_few = (prefix.empty() ? names.size() : total) <= kMostNamed;
    lines.push_back(are_few ? joined({names.begin(), names.end()}, ", ")
                            : formatted("{}*: {}", prefix, counted(names.size(), "tool")));
  }
  for (const auto& [group, names] : listing.groups) {
    if (names.empty()) lines.push_back(formatted("{}*: {}", group->prefix(), group->obstacle()));
  }
  return joined(lines, "\n");
}

/// Waits for the groups that the query names, or else for all. Says what is wrong with any.
Task<std::vector<std::string>> settle(ToolListing listing, std::string query, Stop stop) {
  const auto is_named = [&](const ToolListing::Part& part) {
    return query.contains(lowered(part.group->prefix()));
  };
  if (std::ranges::any_of(listing.groups, is_named))
    std::erase_if(listing.groups, std::not_fn(is_named));
  const Deadline deadline(kLongestWait, stop);
  std::vector<std::string> problems;
  for (const auto& part : listing.groups) {
    if (const auto settled = co_await part.group->settle(deadline.stop()); !settled)
      problems.push_back(settled.error().message);
  }
  co_return problems;
}

/// What the groups of those tools say of themselves.
std::vector<std::string> guidance_for(const ToolListing& listing,
                                      const std::vector<std::string>& shown) {
  std::vector<std::string> lines;
  for (const auto& [group, names] : listing.groups) {
    const auto is_its = [&](const std::string& name) { return name.starts_with(group->prefix()); };
    if (!group->guidance().empty() && std::ranges::any_of(shown, is_its))
      lines.push_back(formatted("The server of {}* says: {}", group->prefix(), group->guidance()));
  }
  return lines;
}

int score_of(const ToolSchema& tool, const std::vector<std::string_view>& words) {
  const auto name = lowered(tool.name);
  const auto description = lowered(tool.description);
  int score = 0;
  for (const auto word : words)
    score +=
        name == word ? 100 : (name.contains(word) ? 3 : 0) + (description.contains(word) ? 1 : 0);
  return score;
}

struct SearchTool {
  static constexpr ToolInfo kInfo{
      .name = "tool_search",
      .description = "Get the parameters of tools that are only listed.",
      .mode = ToolMode::parallel,
      .effect = Effect::none};

  struct Args {
    std::string query;

    static void describe(Fields<Args>& fields) {
      fields.required("query", &Args::query, "Names, or words for what you need.").not_empty();
    }
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    const auto query = lowered(replaced(replaced(args.query, ",", " "), "*", ""));
    auto words = split(query, ' ');
    std::erase(words, "");
    const auto& from = call.agent.scope();
    auto problems = co_await settle(tools.listing(from), query, call.stop);
    std::multimap<int, Leased<Tool>, std::greater<>> found;
    for (auto& tool : tools.visible(from, Exposure::listed)) {
      if (const auto score = score_of(tool->schema(), words)) found.emplace(score, std::move(tool));
    }
    if (found.empty()) {
      problems.insert(problems.begin(), "No listed tool fits. Try other words.");
      co_return ToolOutput::text(joined(problems, "\n"));
    }
    // One that is asked for by name is all that is wanted.
    if (found.begin()->first >= 100) found.erase(found.upper_bound(100), found.end());
    std::vector<std::string> lines;
    std::vector<std::string> shown;
    std::vector<std::string> others;
    for (const auto& tool : std::views::values(found)) {
      if (lines.size() < kMostFound) {
        lines.push_back(json_text(to_json(tool->schema())));
        shown.push_back(tool->schema().name);
      } else if (others.size() < kMostNamed) {
        others.push_back(tool->schema().name);
      }
    }
    if (!others.empty()) lines.push_back("Others that may fit: " + joined(others, ", "));
    lines.append_range(guidance_for(tools.listing(from), shown));
    lines.append_range(problems);
    co_return ToolOutput::text(joined(lines, "\n"));
  }

  Tools& tools;
};

struct CallTool {
  static constexpr ToolInfo kInfo{.name = "call_tool",
                                  .description = "Call a tool that is only listed.",
                                  .effect = Effect::none};

  struct Args {
    std::string name;
    std::map<std::string, Json> arguments;

    static void describe(Fields<Args>& fields) {
      fields.required("name", &Args::name).not_empty();
      fields.optional("arguments", &Args::arguments);
    }
  };

  /// Models also give the arguments as a string of JSON.
  static std::optional<Forwarded> forward(const Json& given) {
    const auto name = text_of(member(given, "name"));
    const auto& arguments = member(given, "arguments");
    const auto known = 1U + (given.get_object().contains("arguments") ? 1U : 0U);
    if (name.empty() || name == kInfo.name || given.get_object().size() > known)
      return std::nullopt;
    if (arguments.is_string()) return Forwarded{std::string(name), std::string(text_of(arguments))};
    return Forwarded{std::string(name), arguments.is_null() ? "{}" : json_text(arguments)};
  }

  static Task<Result<ToolOutput>> run(Args /*args*/, ToolCall& /*call*/) {
    co_return fail(kInvalidArguments,
                   "Give the name of the tool to call, and not call_tool itself.");
  }
};

/// Saves the model a search.
Task<Result<ToolOutput>> add_schema(Tools& tools, ToolCall& call, Next<ToolOutput> next) {
  auto output = co_await std::move(next)();
  if (!output || output->error_code != kInvalidArguments) co_return output;
  for (const auto& tool : tools.visible(call.agent.scope(), Exposure::listed)) {
    if (tool->schema().name == call.name)
      output->content += "\nIts parameters: " + json_text(*tool->schema().parameters);
  }
  co_return output;
}

Result<> apply_discovery(Scope& scope, Empty /*config*/, Tools& tools) {
  scope.on(kStandingRules, [&tools](FixedRules& rules) {
    const auto& from = rules.agent.scope();
    const auto listed = tools.listing(from);
    if ((listed.tools.empty() && listed.groups.empty()) || !tools.find(from, CallTool::kInfo.name))
      return;
    rules.add("listed tools", "tools",
              "More tools, for tool_search and call_tool:", summary_of(listed));
  });
  scope.on(kToolPostExecute, std::bind_front(add_schema, std::ref(tools)));
  return tools.add(scope, SearchTool{tools}, CallTool{});
}

/// A slip in `deny` leaves the tool there. It is no error, since a name may be for another preset.
void warn_of_slips(const Tools& tools, const std::vector<std::string>& denied, Agent& agent) {
  const auto names = tools.registered(agent.scope());
  for (const auto& name : denied) {
    if (name.contains('*') || std::ranges::contains(names, lowered(name))) continue;
    if (const auto meant = nearest(lowered(name), names))
      agent.session().append(UserNotice{formatted(
          R"(The tools' policy denies "{}", which is no tool. Did you mean "{}"?)", name, *meant)});
  }
}

Result<> apply_policy(Scope& scope, ToolPolicy policy, Tools& tools) {
  if (!policy.deny.empty()) {
    scope.on(kPreStep,
             [&tools, denied = policy.deny](const StepContext& step, Next<StepEntry> next) {
               if (step.id == StepId{1, 1} && !step.agent.options().parent)
                 warn_of_slips(tools, denied, step.agent);
               return std::move(next)();
             });
  }
  return tools.restrict_to(scope, std::move(policy));
}

}  // namespace

Plugin tool_policy_plugin() { return make_plugin("tools-policy", &apply_policy); }
Plugin tool_discovery_plugin() { return make_plugin("tool-discovery", &apply_discovery); }

}  // namespace rein
