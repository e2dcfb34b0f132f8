#pragma once

#include <map>
#include <optional>
#include <string>

#include "seams/approvals.hpp"

namespace rein {

/// Holds an agent's approval requests until a front end, which sees them as events, answers.
class Questions {
 public:
  /// It must outlive that scope.
  explicit Questions(Scope& agent_scope) {
    agent_scope.on(kApprovalRequest, [this](const ApprovalRequest& request, Next<ApprovalDecided>) {
      return await(request);
    });
  }
  Questions(Questions&&) = delete;

  /// False if no such question is open, or it has its answer.
  bool answer(ApprovalDecided decision) {
    const auto found = open_.find(decision.id);
    if (found == open_.end() || found->second) return false;
    found->second = std::move(decision);
    answered_.notify();
    return true;
  }

 private:
  Task<Result<ApprovalDecided>> await(const ApprovalRequest& request) {
    const auto& slot = open_[request.question.id];
    co_await answered_.until([&] { return slot.has_value(); }, request.stop);
    co_return open_.extract(request.question.id)
        .mapped()
        .value_or(ApprovalDecided{.verdict = Verdict::cancelled});
  }

  std::map<std::string, std::optional<ApprovalDecided>> open_;
  Condition answered_;
};

}  // namespace rein
