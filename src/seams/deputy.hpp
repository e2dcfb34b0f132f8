// Answering for the user, who may not be there.
#pragma once

#include "seams/approvals.hpp"

namespace rein {

/// Before a right that has not been granted is asked for. The request's agent is the one that asks.
/// A listener answers `once` or `refused`, with a reason for the model, or leaves it to the user.
inline constexpr Waterfall<const ApprovalRequest, ApprovalDecided> kApprovalDeputy{
    "approval/deputy"};

}  // namespace rein
