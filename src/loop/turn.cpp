#include "loop/turn.hpp"

#include "kernel/dispatch.hpp"
#include "loop/step.hpp"

namespace rein {

Task<EndKind> Turn::run() {
  auto& session = context_.agent.session();
  context_.id.turn = session.progress().position().turn + 1;
  session.append(TurnStart{context_.id.turn});

  auto ended = co_await guarded([this] { return run_steps(); });
  auto reason = ended ? std::move(*ended) : EndReason::failed(Failure::of(ended.error()));
  // What fails after a cancel fails because of it.
  if (context_.stop.requested()) reason = EndReason::aborted(context_.stop);

  const auto kind = reason.kind;
  session.append(TurnEnd{context_.id.turn, std::move(reason)});
  co_return kind;
}

Task<Result<EndReason>> Turn::run_steps() {
  const auto& scope = context_.agent.scope();
  while (!context_.stop.requested()) {
    const bool first = ++context_.id.step == 1;
    auto entry =
        co_await dispatch(scope, kPreStep, context_, answer(StepEntry{inbox_.claim(first)}));
    if (!entry) co_return fail(entry.error());
    if (entry->rejection) co_return EndReason{EndKind::blocked, {}, {{"hook", *entry->rejection}}};
    if (context_.stop.requested()) {
      // Only the user's own cancel withdraws what they sent.
      if (context_.stop.cause().kind != StopCause::kUser) inbox_.put_back();
      break;
    }
    if (first && entry->messages.empty()) co_return EndReason{EndKind::completed};

    auto end =
        co_await Step(services_, context_, inbox_, announced_).run(std::move(entry->messages));
    if (!end || context_.stop.requested()) continue;
    if (end->kind == EndKind::error) co_return std::move(*end);
    if (!inbox_.has(InboxList::next_step)) {
      const auto told = co_await dispatch(scope, kTurnStopping, TurnStopping{context_, end->kind});
      if (!told) co_return fail(told.error());
    }
    if (!inbox_.has(InboxList::next_step)) co_return std::move(*end);
  }
  co_return EndReason::aborted(context_.stop);
}

}  // namespace rein
