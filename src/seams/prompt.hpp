#pragma once

#include <string>
#include <vector>

#include "kernel/registry.hpp"
#include "model/request.hpp"
#include "seams/agents.hpp"

namespace rein {

/// A part of the system prompt. Keep what changes during a session out of it, since a change costs
/// the provider's cache: send that as a message.
struct PromptSection {
  /// Lower comes first: 0 is the persona, and 100 and up is guidance from tools.
  int order = 0;
  /// `{{cwd}}`, `{{model}}` and `{{provider}}` are filled in.
  std::string text;
};

/// What a request says before its messages.
struct Assembly {
  std::string system;
  std::vector<ToolSchema> tools;
};

/// Once for each step. A listener may change the prompt or the list of tools.
inline constexpr Waterfall<Agent, Assembly> kAssemblePrompt{"system-prompt/assemble"};

struct Surroundings {
  Agent& agent;
  std::vector<std::string> lines;
};

/// Collects facts that may change, for the message that tells the model where it is.
inline constexpr Emit<Surroundings> kDescribeSurroundings{"system-prompt/surroundings"};

class Prompt {
 public:
  static constexpr std::string_view kService = "prompt";

  Result<> add(Scope& scope, std::string name, PromptSection section) {
    return sections_.add(scope, std::move(name),
                         std::make_unique<PromptSection>(std::move(section)));
  }

  /// The sections that the agent sees, by order and then by name, with a blank line between them.
  std::string render(Agent& agent) const;

 private:
  Registry<PromptSection> sections_{"prompt section"};
};

}  // namespace rein
