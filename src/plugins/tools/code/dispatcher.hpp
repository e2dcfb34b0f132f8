#pragma once

#include "plugins/tools/code/script.hpp"
#include "seams/tools.hpp"

namespace rein {

inline constexpr std::string_view kRunCode = "run_code";

/// Takes the calls of one program through the pipeline, in the order in which it made them. As in a
/// step, parallel calls overlap and any other runs alone.
class Dispatcher final : public ScriptHost {
 public:
  Dispatcher(const Tools& tools, ToolCall& caller, std::size_t most_at_once)
      : tools_(tools), caller_(caller), most_at_once_(most_at_once) {}

  Task<Result<Json>> answer(Json params, Stop stop) override;
  std::string remarks(bool has_failed) const override;

 private:
  Task<ToolOutput> dispatch(ToolCallBlock block, Stop stop);
  Task<> await_room(std::size_t most_others);
  void record(ToolCall& call, const ToolOutput& output);

  const Tools& tools_;
  ToolCall& caller_;
  std::size_t most_at_once_;
  std::size_t made_ = 0;
  std::size_t running_ = 0;
  /// One for each call that has not started. The first is that of the call being admitted.
  std::deque<Condition*> queue_;
  Condition ended_;
  /// How many calls that may change something have succeeded, by tool.
  std::map<std::string, std::size_t> changes_;
};

}  // namespace rein
