// An event is a constant, and its type is its mode:
//
//   inline constexpr Emit<const Agent> kAgentCreated{"agent/created"};
//
// `Scope::on` listens to one, and the functions of dispatch.hpp raise it.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "async/task.hpp"
#include "base/result.hpp"

namespace rein {

/// Orders listeners ahead of their rows. In a waterfall, `first` is outermost.
enum class Phase : std::uint8_t { first, normal, last };

/// The rest of a waterfall. It can be called once.
template <class R>
class Next {
 public:
  explicit Next(std::move_only_function<Task<Result<R>>()> rest) : rest_(std::move(rest)) {}

  Task<Result<R>> operator()() && {
    if (!rest_) return ready<Result<R>>(fail(kInternal, "A listener called next twice."));
    return std::exchange(rest_, nullptr)();
  }

 private:
  std::move_only_function<Task<Result<R>>()> rest_;
};

/// Observers, called in turn and at once. One that throws is reported, and the rest still run.
template <class Payload>
struct Emit {
  using Listener = std::move_only_function<void(Payload&)>;
  std::string_view name;
};

/// Awaited one by one. The first that fails, or throws, ends the dispatch with its error.
template <class Payload>
struct Serial {
  using Listener = std::move_only_function<Task<Result<>>(Payload&)>;
  std::string_view name;
};

/// Started together and all awaited. The result is the error of the first listener that has one.
template <class Payload>
struct Parallel {
  using Listener = std::move_only_function<Task<Result<>>(Payload&)>;
  std::string_view name;
};

/// Middleware. Each listener wraps the rest, and answers for them if it does not call `next`.
template <class Payload, class R>
struct Waterfall {
  using Listener = std::move_only_function<Task<Result<R>>(Payload&, Next<R>)>;
  using Innermost = std::move_only_function<Task<Result<R>>()>;
  std::string_view name;
};

}  // namespace rein
