#include <gmock/gmock.h>

#include "support/log_checks.hpp"
#include "support/probe_tool.hpp"

namespace rein::testing {
namespace {

using ::testing::HasSubstr;

StopCause cause_of(Rig& rig) { return all_of<TurnEnd>(rig.stored()).back().reason.cause.value(); }

void never_finish(Rig& rig) {
  add_probes(rig);
  rig.model.answer = [](const HttpRequest&) { return reply("", {act("again")}); };
}

TEST(Limits, StepsAreCountedOverTurnsAndAnAnswerOnTheLastOneCounts) {
  Rig rig("- {id: limits, merge: {maxSteps: 2}}");
  rig.ask();
  rig.ask();
  EXPECT_EQ(all_of<TurnEnd>(rig.stored()).back().reason.kind, EndKind::completed);
  rig.ask();
  EXPECT_EQ(rig.model.bodies.size(), 2);
  EXPECT_THAT(cause_of(rig).reason, HasSubstr("--max-steps"));
}

TEST(Limits, NoRequestIsMadeThatMustPassTheTokenLimitAndRepliesAreFittedToIt) {
  Rig rig("- {id: limits, merge: {maxTokens: 400}}");
  never_finish(rig);
  rig.ask();
  EXPECT_EQ(rig.agent().session().progress().usage().total(), 330);
  EXPECT_EQ(parse_json(rig.model.bodies.back())->at("max_tokens"), 70);
  EXPECT_EQ(cause_of(rig).kind, "limit");
}

TEST(Limits, TimeRunsOutInTheMiddleOfARequest) {
  Rig rig("- {id: limits, merge: {maxTime: 30m}}");
  rig.model.answer = [&](const HttpRequest&) {
    dynamic_cast<FakeClock&>(rig.service<Clock>()).advance(std::chrono::minutes(31));
    return Response{.hangs = true};
  };
  rig.ask();
  rig.ask();
  EXPECT_EQ(rig.model.bodies.size(), 1);
  EXPECT_THAT(cause_of(rig).reason, HasSubstr("30m"));
}

}  // namespace
}  // namespace rein::testing
