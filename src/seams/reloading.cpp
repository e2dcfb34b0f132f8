#include "seams/reloading.hpp"

#include "base/text.hpp"

namespace rein {

std::string PluginState::text() const {
  return formatted(
      "{}{}  {}\n  {}", name, std::string_view(is_guard ? " (a guard)" : ""), path,
      problem.empty() ? joined(adds, ", ") : "Switched off. " + replaced(problem, "\n", "\n  "));
}

}  // namespace rein
