#include "plugins/bridges/otel/tracer.hpp"
#include "base/text.hpp"

namespace rein::otel {

Tracer::Tracer(Scope& scope, Exporter& exporter, Content content, const Variables& variables)
    : scope_(scope),
      exporter_(exporter),
      content_(content),
      sampler_(variables.sampler),
      remote_parent_(variables.parent) {
  scope.on(kAgentCreated, std::bind_front(&Tracer::follow, this), Phase::first);
  scope.on(kAgentDisposed, [this](Agent& agent) { tracks_.erase(&agent.session()); }, Phase::last);
  scope.on(kSessionEvent, std::bind_front(&Tracer::hear, this));
  // Innermost, so that these time the provider and the tool and no other listener.
  scope.on(kLlmStream, std::bind_front(&Tracer::trace_request, this), Phase::last);
  scope.on(kToolExecute, std::bind_front(&Tracer::trace_call, this), Phase::last);
  scope.on(kToolResult, std::bind_front(&Tracer::end_call, this));
}

Tracer::Track* Tracer::track_of(const Session& session) {
  const auto found = tracks_.find(&session);
  return found == tracks_.end() ? nullptr : &found->second;
}

Tracer::Operation Tracer::begin(const Track* track, const char* operation, std::string_view subject,
                                const SpanContext* parent) const {
  if (!parent && track && track->turn) parent = &track->turn->span.context;
  if (!parent && track && track->origin) parent = &*track->origin;
  Operation begun{Span::child_of(parent ? *parent : sampler_.begin(remote_parent_)),
                  {{key::kOperation, operation}}};
  begun.span.name = formatted("{} {}", operation, subject);
  if (track) begun.span.attributes[key::kConversation] = track->agent->session().id();
  return begun;
}

void Tracer::mark_failed(Operation& operation, const char* source, const Error& error) const {
  operation.labels[key::kErrorType] = error.code;
  operation.labels[key::kFailureSource] = source;
  content_.add_error(operation.span, error.message);
}

void Tracer::count_failure(const Operation& operation) {
  exporter_.record(metric::kFailures, 1, operation.labels);
}

void Tracer::end(Operation operation, const Instrument& duration) {
  auto& span = operation.span;
  if (span.end_ns == 0) span.end_ns = now_ns();
  exporter_.record(duration, seconds_between(span.start_ns, span.end_ns), operation.labels);
  span.attributes.insert(operation.labels.begin(), operation.labels.end());
  exporter_.add(std::move(span));
}

}  // namespace rein::otel
