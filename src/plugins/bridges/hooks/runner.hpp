#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "plugins/bridges/hooks/answer.hpp"
#include "plugins/bridges/hooks/sources.hpp"
#include "seams/per_agent.hpp"
#include "seams/tool.hpp"

namespace rein {

/// Something that has happened, and that hooks may be for.
struct Occasion {
  HookEvent event;
  Agent& agent;
  /// What a matcher is held against. Empty if the event has no matchers.
  std::vector<std::string> names;
  /// The call that it concerns, if any.
  const ToolCall* call = nullptr;
};

/// Finds and runs hooks. A subagent has those of its root.
class HookRunner {
 public:
  /// `most_wakes` is how often in a row hooks in the background may wake an agent.
  HookRunner(Scope& scope, Launcher launcher, std::filesystem::path home, int most_wakes);

  /// Takes up the files as they are now.
  Task<Result<>> refresh(Agent& root);
  HookSources& sources(Agent& agent) { return memory_of(root_of(agent)).sources; }
  /// Whether the hooks for its start have had their turn.
  bool& has_started(Agent& agent) { return memory_of(agent).has_started; }

  HookList hooks_for(const Occasion& occasion);
  /// Runs them together, with `fields` added to what every hook is told. The user gets the
  /// notices, and no text of the answer holds a secret.
  Task<HookAnswer> run(HookList hooks, Agent& agent, JsonObject fields, Stop stop);
  Task<HookAnswer> fire(const Occasion& occasion, JsonObject fields, Stop stop) {
    return run(hooks_for(occasion), occasion.agent, std::move(fields), std::move(stop));
  }
  /// The same with nobody waiting.
  void announce(const Occasion& occasion, const JsonObject& fields);
  /// Gives those in the background a moment to end, and then ends them. None starts afterwards.
  Task<> finish(Agent& root);

  /// Set once a hook has told the agent to stop: a sentence for the user.
  std::optional<std::string>& halt_of(const Agent& agent) { return states_.of(agent).halt; }
  /// The user has spoken, so hooks may wake the agent again, and say again what they have said.
  void note_prompt(Agent& root);

  /// A text that the user has had since they last spoke is not repeated.
  void tell(Agent& agent, std::string text);
  std::string without_secrets(Agent& agent, std::string text) const;

 private:
  /// What a reload of the row must not lose: the files may no longer give the hooks that are in
  /// force.
  struct Memory {
    static constexpr std::string_view kName = "hooks/memory";

    HookSources sources;
    bool has_started = false;
  };

  struct State {
    std::shared_ptr<Memory> memory;
    std::optional<std::string> halt;
    // The rest is a root's.
    std::set<std::string> told;
    int wakes = 0;
    /// Each hook in the background holds a copy.
    std::shared_ptr<Condition> background = std::make_shared<Condition>();
    StopSource closing;
  };

  Memory& memory_of(Agent& agent);
  std::string input_for(HookEvent event, Agent& agent, JsonObject fields) const;
  Task<> run_one(const Hook& hook, Agent& agent, std::string input, Stop stop, HookAnswer& answer);
  void start(std::shared_ptr<const Hook> hook, Agent& agent, std::string input);
  Task<> run_unawaited(std::shared_ptr<const Hook> hook, std::shared_ptr<Agent> agent,
                       std::string input, std::shared_ptr<Condition> ended);

  Scope& scope_;
  Launcher launcher_;
  std::filesystem::path home_;
  int most_wakes_;
  PerAgent<State> states_;
};

/// Their texts as one message for the model, or null if there are none.
MessagePtr message_from_hooks(HookEvent event, const std::vector<std::string>& texts);

/// `opening`, which is a sentence without its end, and then the hooks' reason if they gave one.
std::string with_reason(std::string_view opening, std::string_view reason);

}  // namespace rein
