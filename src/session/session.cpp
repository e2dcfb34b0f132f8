#include "session/session.hpp"

#include <stdexcept>

#include "kernel/dispatch.hpp"
#include "session/run_events.hpp"

namespace rein {

Session::Session(OpenLog log, Scope& scope, const Clock& clock)
    : header_(std::move(log.header)),
      scope_(scope),
      clock_(clock),
      state_(std::move(log.state)),
      queue_(std::move(log.writer), state_, log.replayed),
      opening_{clock.now(), state_.next_seq(), progress().used()} {
  for (auto& event : log.first_events) commit(std::move(event));
}

Usage Session::usage_of_run() const {
  auto usage = progress().usage();
  return usage -= opening_.used.usage;
}

void Session::continue_run_from(const Tally& start) {
  opening_.used = start;
  opening_.time = clock_.now() - (progress().used().busy_ms - start.busy_ms);
  append(RunContinued{});
}

Seq Session::append_foreign(std::string_view type, JsonObject data) {
  return commit(Event::parse(JsonObject{{"type", type},
                                        {"seq", next_seq()},
                                        {"time", clock_.now()},
                                        {"ignorable", true},
                                        {"data", std::move(data)}})
                    .value());
}

Seq Session::commit(Event event) {
  if (const auto accepted = state_.apply(event); !accepted)
    throw std::logic_error(accepted.error().message);
  queue_.push(event);
  const auto seq = event.seq();

  // A listener may append. Its event waits here, so that every listener hears them in order.
  unannounced_.push_back(std::move(event));
  if (unannounced_.size() > 1) return seq;
  for (; !unannounced_.empty(); unannounced_.pop_front()) {
    emit(scope_, kSessionEvent, {.session = *this, .event = unannounced_.front()});
  }
  return seq;
}

Task<Result<>> Session::sync() {
  queue_.hurry();
  auto flushed = co_await dispatch(scope_, kSessionFlush, *this);
  auto synced = co_await queue_.sync();
  co_return synced ? flushed : synced;
}

}  // namespace rein
