#include "loop/step.hpp"

#include "kernel/dispatch.hpp"
#include "loop/scheduler.hpp"

namespace rein {

Task<std::optional<EndReason>> Step::run(std::vector<MessagePtr> input) {
  session().append(StepStart{context_.id});
  auto end = co_await guarded([&] { return work(std::move(input)); });
  session().append(StepEnd{context_.id});
  co_return end ? std::move(*end) : EndReason::failed(Failure::of(end.error()));
}

Task<Result<std::optional<EndReason>>> Step::work(std::vector<MessagePtr> input) {
  for (auto& message : input) session().append(UserMessage{std::move(message)}, Placement{});

  auto& agent = context_.agent;
  const auto assembly = co_await dispatch(
      scope(), kAssemblePrompt, agent,
      answer(Assembly{services_.prompt.render(agent), services_.tools.schemas(scope())}));
  if (!assembly) co_return fail(assembly.error());

  auto attempt = co_await ask_with_retries(*assembly);
  if (!attempt) co_return fail(attempt.error());
  const auto finish = attempt->reply.finish();
  if (finish.failure) co_return EndReason::failed(*finish.failure);

  const auto reply = log_reply(*attempt);
  if (finish.kind == FinishKind::aborted) co_return fail(kAborted, "The request was cancelled.");
  if (finish.kind == FinishKind::max_tokens) co_return EndReason{EndKind::max_tokens};
  const auto calls = reply->blocks<ToolCallBlock>();
  if (calls.empty()) co_return EndReason{EndKind::completed};

  const auto concluded = co_await Scheduler(services_, context_, inbox_).run(calls);
  if (!concluded) co_return fail(concluded.error());
  co_return *concluded ? std::optional(EndReason{EndKind::completed}) : std::nullopt;
}

Task<Result<Step::Attempt>> Step::ask_with_retries(const Assembly& assembly) {
  for (int attempts = 1;; ++attempts) {
    auto attempt = co_await ask(assembly);
    if (!attempt || context_.stop.requested()) co_return attempt;
    const auto& failure = attempt->reply.finish().failure;
    if (!failure) co_return attempt;
    const RequestError error{context_, *failure, attempts};
    const auto recovery =
        co_await dispatch(scope(), kRequestError, error, answer(Recovery::give_up));
    if (!recovery) co_return fail(recovery.error());
    if (*recovery == Recovery::give_up || context_.stop.requested()) co_return attempt;
  }
}

Task<Result<Step::Attempt>> Step::ask(const Assembly& assembly) {
  auto config =
      co_await dispatch(scope(), kAgentRequest, context_, answer(context_.agent.options().model));
  if (!config) co_return fail(config.error());
  const auto prepared = services_.llm.prepare(scope(), std::move(*config));
  if (!prepared) co_return fail(prepared.error());

  log_header(assembly, *prepared);
  const auto request = session().surface().request();
  if (const auto synced = co_await session().sync(); !synced) co_return fail(synced.error());

  Attempt attempt{.config = prepared->config};
  ChunkSink sink = [&](std::vector<Chunk> chunks) {
    return take_chunks(attempt, std::move(chunks));
  };
  co_await stream_reply(scope(), *prepared->adapter, {request, std::move(sink), context_.stop});
  co_return attempt;
}

void Step::log_header(const Assembly& assembly, const ResolvedModel& model) {
  const auto& last = session().surface().header();
  if (!last || last->config != model.config || last->system != assembly.system ||
      last->tools != assembly.tools) {
    session().append(HeaderChanged{
        .reason = last ? "change" : "initial",
        .header = std::make_shared<RequestHeader>(model.config, assembly.system, assembly.tools)});
  }
  const RequestContext context{model.config.provider, model.config.model, model.context_window};
  if (context != announced_) session().append(announced_ = context);
}

Task<> Step::take_chunks(Attempt& attempt, std::vector<Chunk> chunks) {
  for (auto& chunk : chunks) {
    attempt.reply.add(chunk);
    attempt.chunks.push_back(session().append(AssistantChunk{context_.id, std::move(chunk)}));
  }
  co_await session().room();
}

/// A reply that was cancelled keeps what it had said. If that is nothing, it is not logged.
MessagePtr Step::log_reply(Attempt& attempt) {
  const bool interrupted = attempt.reply.finish().kind == FinishKind::aborted;
  auto message = make_message(Role::assistant, attempt.reply.take_blocks(),
                              {.kind = "model",
                               .provider = attempt.config.provider,
                               .model = attempt.config.model,
                               .native = attempt.reply.finish().native});
  if (!interrupted || !message->content.empty()) {
    session().append(AssistantMessage{context_.id, message, attempt.reply.usage(), interrupted},
                     Placement{.sources = std::move(attempt.chunks)});
  }
  return message;
}

}  // namespace rein
