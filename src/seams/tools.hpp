// The registry of tools, and the pipeline that every call passes:
//
//   arguments -> prepare -> pre-execute -> guards -> execute -> post-execute -> result
//
// A failure at any stage is a result for the model to read, never a failed turn.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernel/registry.hpp"
#include "seams/tool.hpp"

namespace rein {

struct ToolDraft {
  ToolCall& call;
  /// The call's own. They must stay an object.
  Json& arguments;
};
/// A listener may rewrite the arguments, which are then checked again and logged. An error denies
/// the call.
inline constexpr Serial<const ToolDraft> kToolPrepare{"tools/prepare"};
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

/// Lists of shell patterns for the names of tools.
struct ToolPolicy {
  std::vector<std::string> allow{"*"};
  std::vector<std::string> deny;
  std::vector<std::string> send;
  std::vector<std::string> list;

  static void describe(Fields<ToolPolicy>& fields) {
    fields.optional("allow", &ToolPolicy::allow, "The only tools that the agent has.");
    fields.optional("deny", &ToolPolicy::deny, "Tools that it does not have.");
    fields.optional("send", &ToolPolicy::send, "Tools whose schemas are in each request.");
    fields.optional("list", &ToolPolicy::list, "Tools that are only listed by name.");
  }
};

/// Listed tools that come and go together, such as a server's. There may be thousands, so a step
/// touches only their names.
class ToolGroup {
 public:
  virtual ~ToolGroup() = default;

  /// How each name begins, such as "mcp__server__".
  virtual const std::string& prefix() const = 0;
  /// Sorted. They last until the caller next awaits.
  virtual std::span<const std::string> names() const = 0;
  /// Null if it has no such tool. If it cannot tell yet, it gives one whose call finds out.
  virtual std::shared_ptr<Tool> find(std::string_view name) = 0;

  /// If its names are not known, why, in a word or two.
  virtual std::string_view obstacle() const = 0;
  /// Waits for names that are on their way. The error says why they are not known.
  virtual Task<Result<>> settle(Stop stop) = 0;
  /// What to know before using them.
  virtual std::string_view guidance() const = 0;
};

/// Collects the groups that an agent's level has.
struct ToolGroups {
  const Scope& from;
  std::vector<Leased<ToolGroup>> all;
};
inline constexpr Emit<ToolGroups> kToolGroups{"tools/groups"};

/// The listed tools that are visible, with no more of a group than its names.
struct ToolListing {
  struct Part {
    Leased<ToolGroup> group;
    std::vector<std::string_view> names;
  };
  std::vector<Leased<Tool>> tools;
  std::vector<Part> groups;
};

/// Of the tools that are *registered*, an agent has those that are *visible* to it, and is *sent*
/// the schemas of some of these. It can call any that it has.
class Tools {
 public:
  static constexpr std::string_view kService = "tools";

  /// Each is a struct, as for `TypedTool`.
  template <class... Ts>
  Result<> add(Scope& scope, Ts... tools) {
    Result<> added;
    ((added = added ? add_tool(scope, std::make_unique<TypedTool<Ts>>(std::move(tools))) : added),
     ...);
    return added;
  }
  Result<> add_tool(Scope& scope, std::unique_ptr<Tool> tool) {
    auto name = tool->schema().name;
    return tools_.add(scope, std::move(name), std::move(tool));
  }

  /// Holds on the scope's level and those inside it. A tool is visible if every policy allows it.
  Result<> restrict_to(Scope& scope, ToolPolicy policy) {
    return policies_.add(scope, scope.name(), std::make_unique<ToolPolicy>(std::move(policy)));
  }

  // In the order of their names.
  std::vector<std::string> registered(const Scope& from) const { return tools_.names(from); }
  std::vector<Leased<Tool>> visible(const Scope& from, Exposure exposure) const;
  ToolListing listing(const Scope& from) const;
  /// Of those that are sent.
  std::vector<ToolSchema> schemas(const Scope& from) const;

  /// The call that `block` stands for, which is all that rules, hooks and the scheduler then see.
  ToolCallBlock unwrapped(const Scope& from, ToolCallBlock block) const;

  /// The error is worded for the model.
  Result<Leased<Tool>> find(const Scope& from, std::string_view name) const;

 private:
  Registry<Tool> tools_{"tool"};
  Registry<ToolPolicy> policies_{"tool policy"};
};

/// The error for the model, which has only the tools in `names` to choose from.
std::unexpected<Error> unknown_tool(std::string_view name, const std::vector<std::string>& names);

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
  Result<> check_arguments() const;
  Task<Result<>> prepare();
  Task<Result<>> check();

  Leased<Tool> tool_;
  Result<ToolOutput> output_;
  /// On the heap, since `call_` refers to it and this object moves.
  std::unique_ptr<Json> arguments_;
  ToolCall call_;
};

}  // namespace rein
