#pragma once

#include <optional>
#include <set>
#include <string>

#include "api/methods.hpp"
#include "session/session.hpp"

namespace rein {

/// The projection behind `RunResult`.
class RunSummary {
 public:
  /// Follows the session of the agent whose scope this is, and must outlive that scope.
  explicit RunSummary(Scope& agent_scope);
  RunSummary(RunSummary&&) = delete;

  /// `durable` is whether the log is on the disk. A run whose log is not has not succeeded.
  RunResult result(const Session& session, const Result<>& durable) const;

 private:
  std::optional<EndReason> end_;
  MessagePtr last_words_;
  std::string last_asked_;
  /// What nobody was there to approve, unless a call has succeeded since.
  std::string unanswered_;
  std::set<std::string> files_changed_;
};

}  // namespace rein
