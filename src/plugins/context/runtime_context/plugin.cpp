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

constexpr const char* kTemporaryFilesGone =
    "This session was stopped and has been resumed. The temporary files of earlier runs are gone: "
    "saved output, and all in the sandbox's /tmp.";

bool names_temporary_file(std::string_view text) {
  for (auto at = text.find("/tmp/"); at != std::string_view::npos;
       at = text.find("/tmp/", at + 1)) {
    if (at == 0 || !std::isalnum(static_cast<unsigned char>(text[at - 1]))) return true;
  }
  return false;
}

void tell_of_temporary_files(Agent& agent) {
  for (const auto& node : std::views::reverse(agent.session().surface().nodes())) {
    const auto& message = *node.message;
    if (message.source.plugin == kResumeNotices && message.text() == kTemporaryFilesGone) return;
    const auto in_call = [](const auto* call) { return names_temporary_file(call->arguments); };
    const auto in_result = [](const auto* result) { return names_temporary_file(result->text()); };
    if (std::ranges::none_of(message.blocks<ToolCallBlock>(), in_call) &&
        std::ranges::none_of(message.blocks<ToolResultBlock>(), in_result))
      continue;
    std::ignore = agent.send(plugin_message(kResumeNotices, kTemporaryFilesGone), Delivery::inject);
    return;
  }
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
  scope.on(kAgentCreated, tell_of_temporary_files);
  scope.on(kPreStep, AddContext{clock}, Phase::first);
  return {};
}

}  // namespace

Plugin runtime_context_plugin() { return make_plugin(kName, &apply); }

}  // namespace rein
