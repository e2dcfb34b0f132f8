#include <gmock/gmock.h>

#include "io/sse.hpp"
#include "seams/mcp.hpp"
#include "seams/tools.hpp"
#include "support/rig.hpp"

namespace rein::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kEnabled = "- {id: mcp, disabled: false}\n";

/// Has one tool, which gives the variable WORD, and leaves a mark when its input ends.
constexpr const char* kServer = R"(
import json, os, sys
word = {"content": [{"type": "text", "text": os.environ["WORD"]}]}
results = {"server/discover": {"supportedVersions": ["2026-07-28"]},
           "tools/list": {"tools": [{"name": "word"}]}, "tools/call": word}
for m in map(json.loads, sys.stdin):
    print(json.dumps({"jsonrpc": "2.0", "id": m["id"], "result": results[m["method"]]}), flush=True)
open("ended", "w").write("yes")
)";

void attach_server(Rig& rig) {
  const JsonObject entry{{"command", "python3"},
                         {"args", JsonArray{"-c", kServer}},
                         {"cwd", "."},
                         {"env", JsonObject{{"WORD", "${HOME}"}}}};
  must(rig.run(rig.service<McpServers>().attach(rig.agent().session().id(), {{"s", entry}})));
  rig.model.responses = {reply("", {{"mcp__s__word", "{}"}})};
  rig.ask();
}

TEST(Mcp, AFrontEndsServerIsForOneSessionAndEndsWithIt) {
  Rig rig(kEnabled);
  attach_server(rig);
  EXPECT_THAT(rig.model.bodies.back(), HasSubstr(R"("content":"${HOME}")"));
  const auto other = rig.service<Agents>().create({.cwd = rig.agent().options().cwd});
  EXPECT_FALSE(rig.service<Tools>().find(other->scope(), "mcp__s__word"));
  const auto id = rig.agent().session().id();
  must(rig.run(rig.agent().dispose()));
  EXPECT_EQ(rig.read("ended"), "yes");
  EXPECT_FALSE(rig.run(rig.service<McpServers>().attach(id, {})));
}

TEST(Mcp, AProgramGetsTheContentAsAValue) {
  Rig rig(kEnabled);
  Json value;
  rig.scope().on(kToolResult, [&](const ToolOutcome& outcome) { value = outcome.output.value; });
  attach_server(rig);
  EXPECT_EQ(json_text(value), R"({"content":[{"type":"text","text":"${HOME}"}]})");
}

TEST(Mcp, AStreamIsResumedOnlyAfterAnEventThatWasComplete) {
  SseParser parser;
  parser.feed("id: 1\nretry: 250\n\nretry: soon\nid: 2\ndata: half");
  EXPECT_FALSE(parser.next());
  EXPECT_EQ(parser.last_id(), "1");
  EXPECT_EQ(parser.retry(), Duration(250));
}

}  // namespace
}  // namespace rein::testing
