#include "loop/driver.hpp"

#include "kernel/dispatch.hpp"
#include "loop/turn.hpp"
#include "seams/reloading.hpp"

namespace rein {

Driver::Driver(const LoopServices& services, std::shared_ptr<Scope> scope, OpenLog log,
               AgentOptions options)
    : services_(services),
      scope_(std::move(scope)),
      options_(std::move(options)),
      session_(std::move(log), *scope_, services.clock),
      life_(scope_->stop()) {}

Task<> Driver::live() {
  while (co_await changed_.until([this] { return turn_ != nullptr; }, life_.stop())) {
    co_await run_turns();
    turn_.reset();
    changed_.notify();
    emit(*scope_, kAgentStatus, *this);
  }
  std::ignore = co_await dispatch(*scope_, kAgentClosing, *this);
  emit(*scope_, kAgentDisposed, *this);
  co_await scope_->close();
  durable_ = co_await session_.close();
  disposed_ = true;
  changed_.notify();
}

Task<> Driver::run_turns() {
  for (;;) {
    co_await take_up_edits(*scope_);
    const auto stop = turn_->stop();
    const auto end = co_await Turn(services_, *this, inbox_, announced_, stop).run();
    // Input that came during the turn waits for a new wake, unless the turn ended well. Input that
    // came after a cancel is such a wake.
    if (!stop.requested()) {
      const bool ended_well = end == EndKind::completed || end == EndKind::max_tokens;
      woken_ = ended_well && inbox_.has(InboxList::next_turn);
    }
    durable_ = co_await session_.sync();
    if (!should_start()) co_return;
    open_turn();
  }
}

void Driver::open_turn() {
  woken_ = cancelled_ = false;
  turn_ = std::make_unique<StopSource>(life_.stop());
}

void Driver::start_if_woken() {
  if (turn_ || !should_start()) return;
  open_turn();
  changed_.notify();
  emit(*scope_, kAgentStatus, *this);
}

void Driver::hold(bool held) {
  held_ = held;
  start_if_woken();
}

Result<> Driver::send(MessagePtr message, Delivery delivery) {
  if (is_ending()) return fail("SESSION_CLOSED", "Session {} is closed.", session_.id());
  const bool wakes = delivery != Delivery::inject;
  const bool too_late_to_steer = wakes && turn_ && turn_->stop().requested();
  const bool own_turn = delivery == Delivery::followup || too_late_to_steer;
  woken_ = woken_ || wakes;
  inbox_.push(own_turn ? InboxList::next_turn : InboxList::next_step, std::move(message));
  start_if_woken();
  return {};
}

bool Driver::amend(std::string_view message_id, MessagePtr replacement) {
  return !is_ending() && inbox_.amend(message_id, std::move(replacement));
}

void Driver::cancel(StopCause cause, Queued queued) {
  if (is_ending()) return;
  woken_ = false;
  cancelled_ = true;
  if (turn_) turn_->request(cause);
  if (queued == Queued::discard) inbox_.clear();
  emit(*scope_, kAgentCancelled, {*this, cause});
}

Task<Result<>> Driver::idle() {
  co_await changed_.until([this] { return turn_ == nullptr; });
  co_return durable_;
}

Task<Result<>> Driver::dispose() {
  life_.request({.kind = StopCause::kDisposed});
  co_await changed_.until([this] { return disposed_; });
  co_return durable_;
}

}  // namespace rein
