#pragma once

namespace rein {

/// If this process was started as one of rein's helpers, such as the sandbox's worker or the
/// JavaScript engine, it does that and never returns. Any executable that mounts the shipped tree
/// calls this first.
void take_sandbox_role(int argc, char** argv);

}  // namespace rein
