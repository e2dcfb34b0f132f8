#pragma once

#include <functional>
#include <string>

#include "seams/tools.hpp"
#include "support/rig.hpp"

namespace rein::testing {

using ProbeBody = std::function<Task<Result<ToolOutput>>(std::string tag, ToolCall& call)>;

/// The tools "look" (parallel) and "act" (exclusive), whose body is the test's.
template <ToolMode kMode>
struct ProbeTool {
  static constexpr ToolInfo kInfo{
      .name = kMode == ToolMode::parallel ? "look" : "act", .mode = kMode, .effect = Effect::none};
  struct Args {
    std::string tag;
    static void describe(Fields<Args>& fields) { fields.required("tag", &Args::tag); }
  };

  Task<Result<ToolOutput>> run(Args args, ToolCall& call) const {
    return body(std::move(args.tag), call);
  }

  ProbeBody body;
};

inline Task<Result<ToolOutput>> echo(std::string tag, ToolCall& /*call*/) {
  co_return ToolOutput::text(std::move(tag));
}

inline void add_probes(Rig& rig, const ProbeBody& body = echo) {
  auto& tools = *rig.scope().require<Tools>();
  must(tools.add(rig.scope(), ProbeTool<ToolMode::parallel>{body}));
  must(tools.add(rig.scope(), ProbeTool<ToolMode::exclusive>{body}));
}

inline Call look(std::string_view tag) { return {"look", json_text(JsonObject{{"tag", tag}})}; }
inline Call act(std::string_view tag) { return {"act", look(tag).arguments}; }

}  // namespace rein::testing
