#include "seams/tools.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "kernel/dispatch.hpp"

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

}  // namespace

std::vector<ToolSchema> Tools::schemas(const Scope& from) const {
  std::vector<ToolSchema> result;
  for (const auto& tool : tools_.visible(from)) result.push_back(tool.value->schema());
  return result;
}

Result<Leased<Tool>> Tools::find(const Scope& from, std::string_view name) const {
  if (auto tool = tools_.find(from, name)) return tool;
  return fail("UNKNOWN_TOOL", "There is no tool \"{}\". {}", abridged(name, kLongestName),
              suggestion(name, tools_.names(from)));
}

ToolRun::ToolRun(const Tools& tools, Agent& agent, const ToolCallBlock& block, Stop stop)
    : ToolRun(tools.find(agent.scope(), block.name), parse_arguments(block), agent, block,
              std::move(stop)) {}

ToolRun::ToolRun(Result<Leased<Tool>> tool, Result<Json> arguments, Agent& agent,
                 const ToolCallBlock& block, Stop stop)
    : tool_(tool.value_or(nullptr)),
      call_{.agent = agent,
            .id = block.id,
            .name = block.name,
            .arguments = arguments ? std::move(*arguments) : JsonObject(),
            .effect = tool_ ? tool_->effect() : Effect::none,
            .stop = std::move(stop)} {
  if (!arguments) refuse(arguments.error());
  if (!tool) refuse(tool.error());
}

Task<Result<>> ToolRun::check() {
  if (call_.stop.requested()) co_return not_started();
  if (!output_) co_return fail(output_.error());
  if (const auto checked = tool_->check(call_.arguments); !checked) {
    co_return fail(kInvalidArguments, "The parameter {} Nothing ran: correct it and call {} again.",
                   checked.error().message(), call_.name);
  }
  const auto& scope = call_.agent.scope();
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
