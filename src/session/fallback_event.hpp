#pragma once

#include "session/core_events.hpp"

namespace rein {

/// Another model takes over. It is here because front ends show it.
struct FallbackTaken : StepId {
  static constexpr std::string_view kType = "llm/fallback";
  static constexpr bool kIgnorable = true;
  CallConfig to;
  Failure failure;

  static void describe(Fields<FallbackTaken>& fields) {
    describe_in(fields);
    fields.required("to", &FallbackTaken::to);
    fields.required("failure", &FallbackTaken::failure);
  }
};

}  // namespace rein
