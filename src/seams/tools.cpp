#include "seams/tools.hpp"

#include "base/glob.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "kernel/dispatch.hpp"
#include "session/audit_events.hpp"

namespace rein {
namespace {

constexpr std::size_t kLongestName = 80;

Result<Json> parse_arguments(const ToolCallBlock& block) {
  auto parsed = trimmed(block.arguments).empty() ? JsonObject() : parse_json(block.arguments);
  if (parsed && parsed->is_object()) return parsed;
  return fail(kInvalidArguments,
              "The arguments are not a JSON object ({}), so nothing ran. Call {} again with one "
              "object, and escape the quotes, backslashes and line breaks inside its strings.",
              parsed ? "they are another kind of value" : parsed.error().message, block.name);
}

std::unexpected<Error> not_started() {
  return fail("ABORTED_BEFORE_DISPATCH", "The turn was cancelled, and this call never ran.");
}

using Policies = std::vector<Registry<ToolPolicy>::Visible>;

bool fits_any(const std::vector<std::string>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [&](auto& each) {
    return each == "*" || fits_pattern(lowered(each), lowered(name));
  });
}

bool is_visible(const Policies& policies, std::string_view name) {
  return std::ranges::all_of(policies, [&](const auto& each) {
    return fits_any(each.value->allow, name) && !fits_any(each.value->deny, name);
  });
}

Exposure exposure_of(const Policies& policies, std::string_view name, Exposure usual) {
  const auto is_in = [&](std::vector<std::string> ToolPolicy::* list) {
    return std::ranges::any_of(policies,
                               [&](auto& each) { return fits_any(*each.value.*list, name); });
  };
  if (is_in(&ToolPolicy::send)) return Exposure::sent;
  return is_in(&ToolPolicy::list) ? Exposure::listed : usual;
}

std::vector<Leased<Tool>> registered_as(const Registry<Tool>& tools, const Scope& from,
                                        const Policies& policies, Exposure exposure) {
  std::vector<Leased<Tool>> result;
  for (auto& tool : tools.visible(from)) {
    if (is_visible(policies, tool.name) &&
        exposure_of(policies, tool.name, tool.value->exposure()) == exposure)
      result.push_back(std::move(tool.value));
  }
  return result;
}

std::vector<Leased<ToolGroup>> groups_of(const Scope& from) {
  ToolGroups groups{from};
  emit(from, kToolGroups, groups);
  return std::move(groups.all);
}

std::vector<std::string_view> names_as(const ToolGroup& group, const Policies& policies,
                                       Exposure exposure) {
  std::vector<std::string_view> names;
  for (const auto& name : group.names()) {
    if (is_visible(policies, name) && exposure_of(policies, name, Exposure::listed) == exposure)
      names.emplace_back(name);
  }
  return names;
}

}  // namespace

std::vector<Leased<Tool>> Tools::visible(const Scope& from, Exposure exposure) const {
  const auto policies = policies_.visible(from);
  auto result = registered_as(tools_, from, policies, exposure);
  const auto sends_none = [](const auto& each) { return each.value->send.empty(); };
  if (exposure == Exposure::sent && std::ranges::all_of(policies, sends_none)) return result;
  for (const auto& group : groups_of(from)) {
    for (const auto name : names_as(*group, policies, exposure))
      result.push_back(group->find(name));
  }
  std::ranges::sort(result, {}, [](auto& tool) { return std::string_view(tool->schema().name); });
  return result;
}

ToolListing Tools::listing(const Scope& from) const {
  const auto policies = policies_.visible(from);
  ToolListing listing{registered_as(tools_, from, policies, Exposure::listed)};
  for (auto& group : groups_of(from)) {
    auto names = names_as(*group, policies, Exposure::listed);
    const bool may_come = !group->obstacle().empty() && is_visible(policies, group->prefix() + '*');
    if (!names.empty() || may_come) listing.groups.emplace_back(std::move(group), std::move(names));
  }
  return listing;
}

std::vector<ToolSchema> Tools::schemas(const Scope& from) const {
  std::vector<ToolSchema> result;
  for (const auto& tool : visible(from, Exposure::sent)) result.push_back(tool->schema());
  return result;
}

ToolCallBlock Tools::unwrapped(const Scope& from, ToolCallBlock block) const {
  constexpr int kMostWrappers = 3;
  for (int i = 0; i < kMostWrappers; ++i) {
    const auto tool = find(from, block.name);
    if (!tool || !(*tool)->may_forward()) break;
    const auto arguments = parse_arguments(block);
    auto inner = arguments ? (*tool)->forward(*arguments) : std::nullopt;
    if (!inner) break;
    block = {std::move(block.id), std::move(inner->name), std::move(inner->arguments)};
  }
  return block;
}

Result<Leased<Tool>> Tools::find(const Scope& from, std::string_view name) const {
  const auto policies = policies_.visible(from);
  if (auto tool = tools_.find(from, name); tool && is_visible(policies, name)) return tool;
  auto names = tools_.names(from);
  for (const auto& group : groups_of(from)) {
    if (!name.starts_with(group->prefix())) continue;
    if (auto tool = is_visible(policies, name) ? group->find(name) : nullptr) return tool;
    names.assign_range(group->names());
  }
  std::erase_if(names, [&](const auto& each) { return !is_visible(policies, each); });
  return unknown_tool(name, names);
}

std::unexpected<Error> unknown_tool(std::string_view name, const std::vector<std::string>& names) {
  constexpr std::size_t kMostSuggested = 60;
  std::string advice = "Look for it with tool_search.";
  if (names.size() <= kMostSuggested) {
    advice = suggestion(name, names);
  } else if (const auto meant = nearest(name, names)) {
    advice = formatted("Did you mean \"{}\"?", *meant);
  }
  return fail("UNKNOWN_TOOL", "There is no tool \"{}\". {}", abridged(name, kLongestName), advice);
}

ToolRun::ToolRun(const Tools& tools, Agent& agent, const ToolCallBlock& block, Stop stop)
    : ToolRun(tools.find(agent.scope(), block.name), parse_arguments(block), agent, block,
              std::move(stop)) {}

ToolRun::ToolRun(Result<Leased<Tool>> tool, Result<Json> arguments, Agent& agent,
                 const ToolCallBlock& block, Stop stop)
    : tool_(tool.value_or(nullptr)),
      arguments_(std::make_unique<Json>(arguments ? std::move(*arguments) : JsonObject())),
      call_{.agent = agent,
            .id = block.id,
            .name = block.name,
            .arguments = *arguments_,
            .effect = tool_ ? tool_->effect() : Effect::none,
            .stop = std::move(stop)} {
  if (!arguments) refuse(arguments.error());
  if (!tool) refuse(tool.error());
}

Result<> ToolRun::check_arguments() const {
  const auto checked = call_.arguments.is_object()
                           ? tool_->check(call_.arguments)
                           : mismatch(call_.arguments, {{"type", "object"}});
  if (checked) return {};
  return fail(kInvalidArguments, "The parameter {} Nothing ran: correct it and call {} again.",
              checked.error().message(), call_.name);
}

Task<Result<>> ToolRun::prepare() {
  const Json written = call_.arguments;
  const auto prepared = co_await dispatch(call_.agent.scope(), kToolPrepare, {call_, *arguments_});
  if (!prepared || call_.arguments == written) co_return prepared;
  call_.agent.session().append(ToolRewritten{call_.id, json_text(call_.arguments)});
  co_return check_arguments();
}

Task<Result<>> ToolRun::check() {
  if (call_.stop.requested()) co_return not_started();
  if (!output_) co_return fail(output_.error());
  const auto& scope = call_.agent.scope();
  auto valid = check_arguments();
  if (valid && !scope.listeners(&kToolPrepare).empty()) valid = co_await prepare();
  if (!valid) co_return valid;
  auto allowed = co_await dispatch(scope, kToolPreExecute, call_, [] { return ready(Result<>()); });
  if (!allowed) co_return allowed;
  co_return co_await dispatch(scope, kToolGuard, call_);
}

Task<bool> ToolRun::admit() {
  const auto allowed = co_await guarded([this] { return check(); });
  if (!allowed) refuse(allowed.error());
  co_return allowed.has_value();
}

Task<> ToolRun::execute() {
  output_ = co_await dispatch(call_.agent.scope(), kToolExecute, call_, [this] {
    return call_.stop.requested() ? ready<Result<ToolOutput>>(not_started()) : tool_->run(call_);
  });
}

Task<ToolOutput> ToolRun::finish() {
  const auto settled = [](Result<ToolOutput> output) {
    return output ? std::move(*output) : ToolOutput::failure(output.error());
  };
  const auto& scope = call_.agent.scope();
  auto output = settled(
      co_await dispatch(scope, kToolPostExecute, call_, answer(settled(std::move(output_)))));
  emit(scope, kToolResult, {.call = call_, .output = output});
  co_return output;
}

}  // namespace rein
