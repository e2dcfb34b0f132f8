// Makes spans and measurements of what agents do. A turn is a span, and its requests and calls are
// its children.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "plugins/bridges/otel/content.hpp"
#include "plugins/bridges/otel/exporter.hpp"
#include "seams/llm.hpp"
#include "seams/tools.hpp"

namespace rein::otel {

class Tracer {
 public:
  Tracer(Scope& scope, Exporter& exporter, Content content, const Variables& variables);

 private:
  /// A span, with the few attributes that its measurements have too.
  struct Operation {
    Span span;
    JsonObject labels;
  };

  struct RunningCall {
    const ToolCall* call;
    Operation operation;
    bool has_delegated = false;
  };

  /// What is known of one agent.
  struct Track {
    Agent* agent = nullptr;
    /// For a subagent, the span that its turns are part of.
    std::optional<SpanContext> origin;
    std::optional<Operation> turn;
    std::optional<SpanContext> last_turn;
    /// Oldest first.
    std::vector<RunningCall> calls;
    int step = 0;
    int attempts = 0;
    bool has_request_failed = false;
    std::shared_ptr<const RequestHeader> shown_header;
  };

  /// Null for an agent that only plays a recording back.
  Track* track_of(const Session& session);
  /// For a request with no agent, `track` is null.
  Operation begin(const Track* track, const char* operation, std::string_view subject,
                  const SpanContext* parent = nullptr) const;
  void mark_failed(Operation& operation, const char* source, const Error& error) const;
  void count_failure(const Operation& operation);
  void end(Operation operation, const Instrument& duration);

  // In turns.cpp.
  void follow(Agent& agent);
  void hear(const Logged& logged);
  void begin_turn(Track& track, int number);
  void end_turn(Track& track, const EndReason& reason);
  void find_delegating_call(Track& child, const Message& task);

  // In requests.cpp.
  void claim_requests(Agent& agent);
  Task<Result<Finish>> trace_request(ModelCall& call, Next<Finish> next);
  Operation begin_request(Track* track, const Request& request);
  void count_usage(Operation& request, const Usage& usage);
  void count_side_usage(Track& track, const SideUsage& side);

  // In calls.cpp.
  Task<Result<ToolOutput>> trace_call(ToolCall& call, Next<ToolOutput> next);
  Operation begin_call(const Track& track, const ToolCall& call, std::string_view name) const;
  void end_call(const ToolOutcome& outcome);

  Scope& scope_;
  Exporter& exporter_;
  Content content_;
  Sampler sampler_;
  std::optional<SpanContext> remote_parent_;
  std::map<const Session*, Track> tracks_;
  /// Whose each request is, for as long as it runs.
  std::map<const ModelCall*, const Session*> askers_;
  /// The purposes of side requests whose usage is counted elsewhere than from the log.
  std::set<std::string> counted_purposes_{"subagent"};
};

}  // namespace rein::otel
