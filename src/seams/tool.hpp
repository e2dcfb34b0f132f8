// What the author of a tool needs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.hpp"
#include "base/paths.hpp"
#include "model/request.hpp"
#include "seams/actor.hpp"
#include "seams/agents.hpp"

namespace rein {

inline constexpr std::string_view kInvalidArguments = "INVALID_ARGS";

enum class ToolMode : std::uint8_t {
  /// Waits for the calls before it, and runs alone.
  exclusive,
  /// May overlap with its parallel neighbours. For tools that change nothing.
  parallel,
};

/// What a call can do to files, which tells policies what they have to watch.
enum class Effect : std::uint8_t {
  none,
  reads,
  /// Only to a file for which it raises `fs/write-intent` or `fs/edit-intent`.
  writes_a_file,
  /// It starts nothing, but a command of an earlier call may write while it waits.
  waits,
  anything,
};

enum class Exposure : std::uint8_t {
  /// Its schema is in every request.
  sent,
  /// The model is told its name, and can look up the rest.
  listed,
};

/// The call that another stands for.
struct Forwarded {
  std::string name;
  /// As a model would write them.
  std::string arguments;
};

struct ToolInfo {
  std::string_view name;
  std::string_view description;
  ToolMode mode = ToolMode::exclusive;
  /// A parallel tool is taken to read at most.
  Effect effect = Effect::anything;
  Exposure exposure = Exposure::sent;
};

struct ToolOutput {
  /// What the model reads.
  std::string content;
  /// Set if the call failed. A command that exits with 1 has not.
  std::string error_code;
  /// For front ends. The string "changed" in it names a file that the call wrote, and "diff"
  /// has the hunks of that change.
  Json meta;
  /// What a program that makes the call gets. If it is null, that is `content`. It is not logged.
  Json value;

  /// For a policy that shows something else in the place of the result, to programs too.
  void replace(std::string text) {
    content = std::move(text);
    value = nullptr;
  }

  static ToolOutput text(std::string content) { return {.content = std::move(content)}; }
  static ToolOutput failure(const Error& error) { return {"Error: " + error.message, error.code}; }
};

/// One call, from its first check to its result.
struct ToolCall {
  Agent& agent;
  const std::string id;
  const std::string name;
  /// An object. Only `tools/prepare` can rewrite it, so what a guard judged is what runs.
  const Json& arguments;
  const Effect effect = Effect::anything;
  /// A listener of `tools/execute` may swap it for one that follows it.
  Stop stop;
  /// For the seams that it uses.
  Actor actor{agent.session().id()};

  /// Messages for the next step, which follow this step's results.
  std::vector<MessagePtr> contexts;
  /// Ends the turn after this step.
  bool concludes_turn = false;
  /// The call whose program made this one, if the model did not make it itself.
  const ToolCall* caller = nullptr;

  /// Where relative paths start.
  const std::string& cwd() const { return agent.options().cwd; }
  std::string absolute(std::string_view path) const { return std::filesystem::path(cwd()) / path; }
  /// From the working folder if it is inside it.
  std::string relative(const std::string& path) const { return shown_path(path, cwd()); }
};

/// What a running call has just written, for a front end to show. It is not logged.
inline constexpr Emit<const std::string_view> kToolOutput{"tools/output"};

/// The files from which a search is about to show lines, as the model would name them. A policy
/// removes those that it may not read.
struct SearchResults {
  const ToolCall& call;
  std::set<std::string> files;
};
inline constexpr Emit<SearchResults> kSearchResults{"tools/search-results"};

class Tool {
 public:
  Tool(ToolSchema schema, ToolMode mode, Effect effect, Exposure exposure)
      : schema_(std::move(schema)),
        mode_(mode),
        effect_(mode == ToolMode::parallel ? std::min(effect, Effect::reads) : effect),
        exposure_(exposure) {}
  virtual ~Tool() = default;

  const ToolSchema& schema() const { return schema_; }
  ToolMode mode() const { return mode_; }
  Effect effect() const { return effect_; }
  Exposure exposure() const { return exposure_; }

  /// For a tool that is only another way to call others: the call that these arguments, which are
  /// an object, stand for. If there is none, it is checked and run like any tool.
  virtual std::optional<Forwarded> forward(const Json& /*arguments*/) const { return std::nullopt; }
  virtual bool may_forward() const { return false; }
  /// A JSON Schema for `ToolOutput::value`, or null if the tool has only text.
  virtual Json value_schema() const { return nullptr; }
  virtual Reading check(const Json& arguments) const = 0;
  /// Only with arguments that `check` passed. It must end soon after `call.stop` is requested.
  virtual Task<Result<ToolOutput>> run(ToolCall& call) const = 0;

 private:
  ToolSchema schema_;
  ToolMode mode_;
  Effect effect_;
  Exposure exposure_;
};

/// Makes a `Tool` of a struct with a `kInfo`, described `Args` and `run(Args, ToolCall&) const`,
/// and perhaps a static `forward` and a described `Value`.
template <class T>
class TypedTool final : public Tool {
 public:
  using Args = T::Args;

  explicit TypedTool(T body)
      : Tool(ToolSchema::of(T::kInfo.name, T::kInfo.description, Codec<Args>::schema()),
             T::kInfo.mode, T::kInfo.effect, T::kInfo.exposure),
        body_(std::move(body)) {}

  std::optional<Forwarded> forward(const Json& arguments) const override {
    if constexpr (kForwards) return T::forward(arguments);
    return std::nullopt;
  }
  bool may_forward() const override { return kForwards; }

  Json value_schema() const override {
    if constexpr (requires { typename T::Value; }) return Codec<typename T::Value>::schema();
    return nullptr;
  }

  Reading check(const Json& arguments) const override {
    Args args{};
    return Codec<Args>::read(arguments, args, UnknownKeys::refuse);
  }

  Task<Result<ToolOutput>> run(ToolCall& call) const override {
    return body_.run(from_json<Args>(call.arguments).value(), call);
  }

 private:
  static constexpr bool kForwards = requires { &T::forward; };

  T body_;
};

}  // namespace rein
