// The registry of tools, and the pipeline that every call passes:
//
//   arguments -> pre-execute -> guards -> execute -> post-execute -> result
//
// A failure at any stage is a result for the model to read, never a failed turn.
#pragma once

#include <memory>
#include <vector>

#include "kernel/registry.hpp"
#include "seams/tool.hpp"

namespace rein {

/// Policy. An error denies the call; a listener may also overrule the error that `next` gives.
inline constexpr Waterfall<ToolCall, void> kToolPreExecute{"tools/pre-execute"};
/// Runs after policy and can only deny. A guard that throws denies too.
inline constexpr Serial<const ToolCall> kToolGuard{"tools/guard"};
/// Around the tool's body. This is the only stage in which calls overlap.
inline constexpr Waterfall<ToolCall, ToolOutput> kToolExecute{"tools/execute"};
/// `next` gives the output, of a failed or denied call too. A listener may change or replace it.
inline constexpr Waterfall<ToolCall, ToolOutput> kToolPostExecute{"tools/post-execute"};

struct ToolOutcome {
  const ToolCall& call;
  const ToolOutput& output;
};
inline constexpr Emit<const ToolOutcome> kToolResult{"tools/result"};

class Tools {
 public:
  static constexpr std::string_view kService = "tools";

  template <class T>
  Result<> add(Scope& scope, T tool) {
    return tools_.add(scope, std::string(T::kInfo.name),
                      std::make_unique<TypedTool<T>>(std::move(tool)));
  }

  /// In the order of their names.
  std::vector<ToolSchema> schemas(const Scope& from) const;

  /// The error is worded for the model.
  Result<Leased<Tool>> find(const Scope& from, std::string_view name) const;

 private:
  Registry<Tool> tools_{"tool"};
};

/// One call's way through the pipeline. The stages are apart so that a scheduler can keep `admit`
/// and `finish` in the model's order while `execute` overlaps.
class ToolRun {
 public:
  ToolRun(const Tools& tools, Agent& agent, const ToolCallBlock& block, Stop stop);

  ToolMode mode() const { return tool_ ? tool_->mode() : ToolMode::exclusive; }
  ToolCall& call() { return call_; }

  /// Whether the call may run.
  Task<bool> admit();
  /// Gives the call this error as its result, in place of `execute`.
  void refuse(Error error) { output_ = fail(std::move(error)); }
  Task<> execute();
  Task<ToolOutput> finish();

 private:
  ToolRun(Result<Leased<Tool>> tool, Result<Json> arguments, Agent& agent,
          const ToolCallBlock& block, Stop stop);
  Task<Result<>> check();

  Leased<Tool> tool_;
  Result<ToolOutput> output_;
  ToolCall call_;
};

}  // namespace rein
