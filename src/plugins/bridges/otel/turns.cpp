#include "kernel/dispatch.hpp"
#include "plugins/bridges/otel/tracer.hpp"
#include "seams/children.hpp"
#include "seams/playback.hpp"
#include "session/model_events.hpp"

namespace rein::otel {

void Tracer::follow(Agent& agent) {
  claim_requests(agent);
  const auto& parent = agent.options().parent;
  const auto* above = parent ? track_of(parent->session()) : nullptr;
  if (parent && !above) return;
  auto& track = tracks_[&agent.session()] = {.agent = &agent};
  if (!above) return;
  // One that no call starts, such as an evaluator, belongs to the turn that it follows.
  track.origin =
      above->calls.empty() ? above->last_turn : above->calls.back().operation.span.context;
}

/// Calls that start subagents run side by side, so the newest need not be the one.
void Tracer::find_delegating_call(Track& child, const Message& task) {
  auto* above = track_of(child.agent->options().parent->session());
  if (!above) return;
  const auto text = task.text();
  for (auto& each : above->calls) {
    if (each.has_delegated || briefed(text_of(member(each.call->arguments, "prompt"))) != text)
      continue;
    each.has_delegated = true;
    child.origin = each.operation.span.context;
    return;
  }
}

void Tracer::hear(const Logged& logged) {
  const auto& fact = logged.event;
  auto* track = fact.type() == AssistantChunk::kType ? nullptr : track_of(logged.session);
  if (!track) return;
  if (const auto start = fact.as<TurnStart>()) {
    begin_turn(*track, start->turn);
  } else if (const auto side = fact.as<SideUsage>()) {
    count_side_usage(*track, *side);
  } else if (!track->turn) {
    const auto input = track->agent->options().parent ? fact.as<InboxSpliced>() : nullptr;
    if (input && !input->inserted.empty()) find_delegating_call(*track, *input->inserted.front());
  } else if (const auto step = fact.as<StepStart>()) {
    track->step = step->step;
    track->attempts = 0;
  } else if (const auto retry = fact.as<RetryScheduled>()) {
    track->turn->span.add(
        {event::kRetry,
         {{key::kErrorType, retry->failure.code}, {key::kRetryDelay, retry->delay_ms}}});
  } else if (const auto fallback = fact.as<FallbackTaken>()) {
    track->turn->span.add({event::kFallback,
                           {{key::kErrorType, fallback->failure.code},
                            {key::kProvider, provider_name(fallback->to.provider)},
                            {key::kModel, fallback->to.model}}});
  } else if (const auto ended = fact.as<TurnEnd>()) {
    end_turn(*track, ended->reason);
  }
}

void Tracer::begin_turn(Track& track, int number) {
  auto& agent = *track.agent;
  Playback playback{root_of(agent)};
  emit(playback.agent.scope(), kPlayback, playback);
  if (playback.is_pretence) {
    tracks_.erase(&agent.session());
    return;
  }
  const auto* name = agent.options().parent ? "subagent" : "rein";
  auto turn = begin(&track, operation::kInvokeAgent, name);
  turn.labels[key::kAgentName] = name;
  turn.labels[key::kProvider] = provider_name(agent.options().model.provider);
  turn.labels[key::kModel] = agent.options().model.model;
  turn.span.attributes[key::kTurn] = number;
  track.last_turn = turn.span.context;
  track.turn = std::move(turn);
  track.has_request_failed = false;
}

void Tracer::end_turn(Track& track, const EndReason& reason) {
  auto turn = std::exchange(track.turn, {}).value();
  turn.labels[key::kTurnEnd] = name_of(reason.kind);
  if (reason.cause) turn.span.attributes[key::kStopCause] = reason.cause->kind;
  if (const auto& error = reason.error) {
    mark_failed(turn, track.has_request_failed ? source::kProvider : source::kHarness,
                {error->code, error->message});
    // A provider's failure was counted with its request.
    if (!track.has_request_failed) count_failure(turn);
  }
  end(std::move(turn), metric::kTurnTime);
}

}  // namespace rein::otel
