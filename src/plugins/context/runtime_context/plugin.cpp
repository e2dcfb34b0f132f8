#include "plugins/context/runtime_context/plugin.hpp"

#include <ranges>

#include "async/clock.hpp"
#include "base/quantities.hpp"
#include "base/text.hpp"
#include "kernel/dispatch.hpp"
#include "seams/prompt.hpp"

namespace rein {
namespace {

constexpr const char* kName = "runtime-context";

bool is_latest_in_view(const Surface& surface, const std::string& text) {
  for (const auto& node : std::views::reverse(surface.nodes())) {
    if (node.message->source.plugin == kName) return node.message->text() == text;
  }
  return false;
}

struct AddContext {
  Task<Result<StepEntry>> operator()(const StepContext& step, Next<StepEntry> next) const {
    auto entry = co_await std::move(next)();
    if (!entry || (step.id.step == 1 && entry->messages.empty())) co_return entry;
    Surroundings surroundings{step.agent,
                              {"Working folder: " + step.agent.options().cwd, "System: Linux",
                               "Date: " + local_time(clock.now(), "%F")}};
    emit(step.agent.scope(), kDescribeSurroundings, surroundings);
    auto message = plugin_message(
        kName, formatted("<environment>\n{}\n</environment>", joined(surroundings.lines, "\n")));
    if (!is_latest_in_view(step.agent.session().surface(), message->text())) {
      entry->messages.insert(entry->messages.begin(), std::move(message));
    }
    co_return entry;
  }

  const Clock& clock;
};

Result<> apply(Scope& scope, Empty /*config*/, Clock& clock) {
  scope.on(kPreStep, AddContext{clock}, Phase::first);
  return {};
}

}  // namespace

Plugin runtime_context_plugin() { return make_plugin(kName, &apply); }

}  // namespace rein
