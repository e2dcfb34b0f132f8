#include <gmock/gmock.h>

#include "async/clock.hpp"
#include "seams/tool.hpp"
#include "support/log_checks.hpp"
#include "support/rig.hpp"

namespace rein::testing {
namespace {

using ::testing::HasSubstr;

Call in_background(std::string_view command) {
  return {"bash", json_text(JsonObject{{"command", command}, {"run_in_background", true}})};
}

TEST(Jobs, OneThatEndsWakesAnIdleAgent) {
  Rig rig;
  rig.model.responses = {
      reply("", {in_background("until [ -e go ]; do sleep 0.01; done; exit 3")})};
  rig.ask();
  rig.write("go", "");
  rig.run_until([&] { return rig.model.bodies.size() == 3; });
  EXPECT_THAT(conversation_of(rig.model.bodies.back()).back(), HasSubstr("has ended: exit code 3"));
}

TEST(Jobs, AloneTheyCannotKeepAnAgentGoingForEver) {
  Rig rig;
  rig.model.answer = [&](const HttpRequest&) {
    return rig.model.bodies.size() % 2 == 1
               ? reply("", {in_background("until rm go; do sleep 0.01; done")})
               : reply("Done.");
  };
  int notices = 0;
  project<InboxSpliced>(rig.scope(), [&](Session&, const InboxSpliced& change) {
    notices += !change.inserted.empty() && change.inserted[0]->source.plugin == "jobs" ? 1 : 0;
  });
  rig.ask();
  for (int ended = 1; ended <= 4; ++ended) {
    rig.write("go", "");
    rig.run_until([&] { return notices == ended; });
    must(rig.run(rig.agent().idle()));
  }
  EXPECT_EQ(all_of<TurnEnd>(rig.stored()).size(), 4);
}

TEST(Jobs, OutputReachesFrontEndsWhileTheCommandRuns) {
  Rig rig(kSandboxed);
  rig.scope().on(kToolOutput, [&](std::string_view bytes) { rig.write("seen", bytes); });
  rig.model.responses = {
      reply("", {{"bash", R"({"command":"echo early; until [ -s seen ]; do sleep 0.01; done"})"}})};
  rig.ask();
  EXPECT_EQ(rig.read("seen"), "early\n");
}

}  // namespace
}  // namespace rein::testing
