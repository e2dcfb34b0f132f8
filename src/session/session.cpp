#include "session/session.hpp"

#include <stdexcept>

#include "kernel/dispatch.hpp"

namespace rein {

Seq Session::commit(Event event) {
  const auto accepted = progress_.check(event).and_then([&] { return surface_.apply(event); });
  if (!accepted) throw std::logic_error(accepted.error().message);
  progress_.apply(event);
  queue_.push(event);
  const auto seq = next_seq_++;

  // A listener may append. Its event waits here, so that every listener hears them in order.
  unannounced_.push_back(std::move(event));
  if (unannounced_.size() > 1) return seq;
  for (; !unannounced_.empty(); unannounced_.pop_front()) {
    emit(scope_, kSessionEvent, {.session = *this, .event = unannounced_.front()});
  }
  return seq;
}

Task<Result<>> Session::sync() {
  auto flushed = co_await dispatch(scope_, kSessionFlush, *this);
  auto synced = co_await queue_.sync();
  co_return synced ? flushed : synced;
}

}  // namespace rein
