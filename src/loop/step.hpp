#pragma once

#include <optional>
#include <vector>

#include "loop/inbox.hpp"
#include "loop/services.hpp"
#include "model/reply.hpp"

namespace rein {

/// One model request, with its retries, and the tool calls that it asks for.
class Step {
 public:
  /// `announced` is the last `request/context` that was logged.
  Step(const LoopServices& services, const StepContext& context, Inbox& inbox,
       RequestContext& announced)
      : services_(services), context_(context), inbox_(inbox), announced_(announced) {}

  /// Logs the step from its start to its end. Returns why the turn may end here, or nothing if the
  /// model has results to read.
  Task<std::optional<EndReason>> run(std::vector<MessagePtr> input);

 private:
  struct Attempt {
    CallConfig config;
    Reply reply;
    std::vector<Seq> chunks;
  };

  Task<Result<std::optional<EndReason>>> work(std::vector<MessagePtr> input);
  Task<Result<Attempt>> ask_with_retries(const Assembly& assembly);
  Task<Result<Attempt>> ask(const Assembly& assembly);
  void log_header(const Assembly& assembly, const ResolvedModel& model);
  Task<> take_chunks(Attempt& attempt, std::vector<Chunk> chunks);
  MessagePtr log_reply(Attempt& attempt);

  Session& session() { return context_.agent.session(); }
  Scope& scope() { return context_.agent.scope(); }

  const LoopServices& services_;
  const StepContext& context_;
  Inbox& inbox_;
  RequestContext& announced_;
};

}  // namespace rein
