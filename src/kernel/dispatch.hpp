// Raising events. A dispatch leases all its listeners at the start, so none is skipped or freed
// midway, and an exception from one never travels past it.
#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "async/task_group.hpp"
#include "kernel/events.hpp"
#include "kernel/scope.hpp"

namespace rein {
namespace detail {

/// The exception that is being handled, as an error that names the listener that threw it.
std::unexpected<Error> listener_error(std::string_view event, const Scope& owner);

template <class Event, class... Args>
auto call_listener(const Event& event, const Scope::Listening& listening, Args&&... args)
    -> Event::Listener::result_type {
  try {
    auto& listener = *static_cast<Event::Listener*>(listening.listener.get());
    co_return co_await listener(std::forward<Args>(args)...);
  } catch (...) {
    co_return listener_error(event.name, *listening.owner);
  }
}

template <class P, class R>
Task<Result<R>> descend(const Waterfall<P, R>& event, std::span<const Scope::Listening> rest,
                        P& payload, typename Waterfall<P, R>::Innermost& innermost) {
  if (rest.empty()) co_return co_await guarded(std::ref(innermost));
  Next<R> next([&] { return descend(event, rest.subspan(1), payload, innermost); });
  co_return co_await call_listener(event, rest.front(), payload, std::move(next));
}

inline Task<> store(Task<Result<>> task, Result<>& slot) { slot = co_await task; }

}  // namespace detail

template <class P>
void emit(const Scope& from, const Emit<P>& event, std::type_identity_t<P>& payload) {
  for (const auto& listening : from.listeners(&event)) {
    try {
      (*static_cast<Emit<P>::Listener*>(listening.listener.get()))(payload);
    } catch (...) {
      listening.owner->report(detail::listener_error(event.name, *listening.owner).error());
    }
  }
}

template <class P>
Task<Result<>> dispatch(const Scope& from, const Serial<P>& event,
                        std::type_identity_t<P>& payload) {
  for (const auto& listening : from.listeners(&event)) {
    auto result = co_await detail::call_listener(event, listening, payload);
    if (!result) co_return result;
  }
  co_return {};
}

template <class P>
Task<Result<>> dispatch(const Scope& from, const Parallel<P>& event,
                        std::type_identity_t<P>& payload) {
  const auto listeners = from.listeners(&event);
  std::vector<Result<>> results(listeners.size());
  TaskGroup group;
  for (std::size_t i = 0; i < listeners.size(); ++i) {
    group.spawn(detail::store(detail::call_listener(event, listeners[i], payload), results[i]));
  }
  co_await group.drain();
  for (auto& result : results) {
    if (!result) co_return std::move(result);
  }
  co_return {};
}

/// `innermost` gives the answer that the last listener's `next` returns.
template <class P, class R>
Task<Result<R>> dispatch(const Scope& from, const Waterfall<P, R>& event,
                         std::type_identity_t<P>& payload,
                         typename Waterfall<P, R>::Innermost innermost) {
  const auto listeners = from.listeners(&event);
  co_return co_await detail::descend<P, R>(event, listeners, payload, innermost);
}

/// The innermost answer of a waterfall when it is a plain value.
template <class R>
auto answer(R value) {
  return [value = std::move(value)]() mutable { return ready<Result<R>>(std::move(value)); };
}

}  // namespace rein
