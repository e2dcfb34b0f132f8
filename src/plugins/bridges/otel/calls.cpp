#include <algorithm>

#include "plugins/bridges/otel/tracer.hpp"

namespace rein::otel {

Tracer::Operation Tracer::begin_call(const Track& track, const ToolCall& call,
                                     std::string_view name) const {
  const auto caller = std::ranges::find(track.calls, call.caller, &RunningCall::call);
  auto begun = begin(&track, operation::kExecuteTool, name,
                     caller == track.calls.end() ? nullptr : &caller->operation.span.context);
  begun.labels[key::kToolName] = name;
  begun.span.attributes[key::kToolType] = "function";
  begun.span.attributes[key::kCallId] = call.id;
  begun.span.attributes[key::kStep] = track.step;
  return begun;
}

/// The span has the time of the body. Its result is known later, when the calls before it are done.
Task<Result<ToolOutput>> Tracer::trace_call(ToolCall& call, Next<ToolOutput> next) {
  auto* track = track_of(call.agent.session());
  if (!track) co_return co_await std::move(next)();
  track->calls.push_back({&call, begin_call(*track, call, call.name)});
  auto output = co_await std::move(next)();
  // A listener around this one may run the body again, and the last time is then the call's.
  const auto is_stale = [&](const RunningCall& each) {
    return each.call == &call && each.operation.span.end_ns != 0;
  };
  std::erase_if(track->calls, is_stale);
  std::ranges::find(track->calls, &call, &RunningCall::call)->operation.span.end_ns = now_ns();
  co_return output;
}

void Tracer::end_call(const ToolOutcome& outcome) {
  const auto& [call, output] = outcome;
  auto* track = track_of(call.agent.session());
  if (!track) return;
  const auto running = std::ranges::find(track->calls, &call, &RunningCall::call);
  const bool has_run = running != track->calls.end();
  // The name of a tool that does not exist is whatever the model wrote, and so is content.
  auto ended = has_run ? std::move(running->operation)
                       : begin_call(*track, call,
                                    output.error_code == "UNKNOWN_TOOL" ? "unknown" : call.name);
  if (has_run) track->calls.erase(running);

  auto& attributes = ended.span.attributes;
  content_.add_call(ended.span, call.arguments, output.content);
  if (const auto code = integer_of(member(output.meta, "exitCode")))
    attributes[key::kExitCode] = *code;
  if (!output.error_code.empty() && call.stop.requested() &&
      output.error_code.starts_with(kAborted)) {
    attributes[key::kStopCause] = call.stop.cause().kind;
  } else if (!output.error_code.empty()) {
    if (!has_run) ended.labels[key::kRefused] = true;
    mark_failed(ended, source::kTool, {output.error_code, output.content});
    count_failure(ended);
  }
  end(std::move(ended), metric::kToolTime);
}

}  // namespace rein::otel
