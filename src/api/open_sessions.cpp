#include "api/open_sessions.hpp"

#include "api/subscription.hpp"
#include "base/utf8.hpp"
#include "kernel/dispatch.hpp"

namespace rein {

OpenSessions::OpenSessions(Scope& scope) {
  scope.on(kAgentCreated, [](Agent& agent) {
    if (const auto& parent = agent.options().parent) emit(parent->scope(), kChildCreated, agent);
  });
  scope.on(kAgentDisposed, [this](Agent& agent) { sessions_.erase(agent.session().id()); });
}

void OpenSessions::keep(const std::shared_ptr<Agent>& agent, const CreateSession& params) {
  auto& scope = agent->scope();
  const auto open = std::make_shared<OpenSession>();
  open->agent = agent;
  open->restrictions = params.restrictions;
  scope.on(kSessionEvent, [open](const Logged& logged) { open->summary.apply(logged.event); });
  scope.on(kAgentStatus, [open](Agent&) { open->status_changed.notify(); });
  scope.defer([open] { open->status_changed.notify(); });
  if (params.interactive) open->questions = std::make_unique<Questions>(scope);
  sessions_.emplace(agent->session().id(), open);
}

Result<std::shared_ptr<OpenSession>> OpenSessions::find(std::string_view id) const {
  const auto found = sessions_.find(id);
  if (found != sessions_.end()) return found->second;
  return fail(kUnknownSession, "No session \"{}\" is open. Create or resume it first.",
              abridged(id, 140));
}

}  // namespace rein
