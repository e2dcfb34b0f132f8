#pragma once

#include "api/method_table.hpp"
#include "api/methods.hpp"
#include "api/questions.hpp"
#include "api/run_summary.hpp"

namespace rein {

/// What the API keeps of a session that a front end has opened.
struct OpenSession {
  std::shared_ptr<Agent> agent;
  RunSummary summary;
  /// Null if nobody answers.
  std::unique_ptr<Questions> questions;
  RunRestrictions restrictions;
  /// Where it stood when `run/ended` was last raised.
  std::optional<StepId> announced;
  Condition status_changed;

  /// Plugins drop what they keep of an agent before its leases end, so closing waits for calls.
  std::size_t running_calls = 0;
  StopSource closing;
  Condition call_ended;

  void log_restrictions() const {
    auto& session = agent->session();
    if (session.state().restrictions() != restrictions) session.append(restrictions);
  }
};

class OpenSessions {
 public:
  explicit OpenSessions(Scope& scope);
  OpenSessions(OpenSessions&&) = delete;

  void keep(const std::shared_ptr<Agent>& agent, const CreateSession& params);
  Result<std::shared_ptr<OpenSession>> find(std::string_view id) const;

  /// Makes a handler of one that takes the session which the parameters name. That stays open until
  /// it returns, and closing it requests its stop.
  template <class Method>
  MethodTable::Handler<Method> held(
      std::function<Answer<Method>(OpenSession&, Method, Stop)> handler) const {
    return std::bind_front(&OpenSessions::hold<Method>, this, std::move(handler));
  }

  template <class Method>
  MethodTable::Handler<Method> held(Answer<Method> (*handler)(Agent&, Method, Stop)) const {
    return held<Method>([handler](OpenSession& open, Method params, Stop stop) {
      return handler(*open.agent, std::move(params), std::move(stop));
    });
  }

 private:
  template <class Method>
  Answer<Method> hold(std::function<Answer<Method>(OpenSession&, Method, Stop)> handler,
                      Method params, Stop stop) const {
    const auto found = find(params.session_id);
    if (!found) co_return fail(found.error());
    auto& open = **found;
    const auto lease = open.agent->scope().lease(open.agent.get());
    const auto closing = open.closing.stop();
    if (!lease || closing.requested())
      co_return fail("SESSION_CLOSED", "Session {} is closed.", params.session_id);
    StopSource own(stop);
    const StopCallback link(closing.token(), [&] { own.request(closing.cause()); });
    ++open.running_calls;
    auto reply = co_await guarded([&] { return handler(open, std::move(params), own.stop()); });
    --open.running_calls;
    open.call_ended.notify();
    co_return reply;
  }

  std::map<std::string, std::shared_ptr<OpenSession>, std::less<>> sessions_;
};

}  // namespace rein
