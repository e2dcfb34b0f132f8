#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <vector>

#include "base/file.hpp"
#include "plugins/providers/sandbox/worker/spec.hpp"

namespace rein {

/// A seccomp filter in which the first rule that matches decides, and all else is allowed. Calls
/// of another architecture, whose numbers mean other things, fail.
class SyscallFilter {
 public:
  SyscallFilter();

  void on(long call, std::uint32_t action);
  /// If the low 32 bits of that argument, after `mask`, equal `value`.
  void on_value(long call, unsigned argument, std::uint32_t mask, std::uint32_t value,
                std::uint32_t action);
  /// If that argument has any of `bits`.
  void on_bits(long call, unsigned argument, std::uint32_t bits, std::uint32_t action);

  /// Returns what `seccomp(2)` does.
  long install(unsigned flags);

 private:
  std::vector<sock_filter> program_;
};

/// Takes from this thread, and all that it starts, the calls that reach around the confinement.
Result<> apply_seccomp(const WorkerSpec& spec);

}  // namespace rein
