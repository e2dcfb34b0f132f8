#include "seams/prompt.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein {

std::string Prompt::render(Agent& agent) const {
  auto sections = sections_.visible(agent.scope());
  std::ranges::stable_sort(sections, {}, [](const auto& section) { return section.value->order; });
  std::vector<std::string> parts;
  for (const auto& section : sections) {
    if (const auto text = trimmed(section.value->text); !text.empty()) parts.emplace_back(text);
  }
  const auto& options = agent.options();
  auto text = replaced(joined(parts, "\n\n"), "{{provider}}", options.model.provider);
  text = replaced(text, "{{model}}", options.model.model);
  return replaced(text, "{{cwd}}", options.cwd);
}

}  // namespace rein
