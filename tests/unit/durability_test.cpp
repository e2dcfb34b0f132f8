#include <gmock/gmock.h>

#include "support/log_checks.hpp"
#include "support/probe_tool.hpp"

namespace rein::testing {
namespace {

/// A turn of two steps on a disk that fails after some writes. It counts requests and tool bodies,
/// and checks at each that the disk has every event so far.
struct Attempt {
  explicit Attempt(std::optional<std::size_t> writes) {
    rig.disk.writes_left = writes;
    add_probes(rig, [this](std::string tag, ToolCall& call) {
      note_effect();
      return echo(std::move(tag), call);
    });
    rig.model.answer = [this](const HttpRequest&) {
      note_effect();
      return effects == 1 ? reply("", {act("a"), act("b")}) : reply("Done.");
    };
    must(rig.agent().send(user_message("Go."), Delivery::followup));
    durable = rig.run(rig.agent().idle());
  }

  void note_effect() {
    ++effects;
    EXPECT_EQ(std::ssize(rig.stored()), rig.agent().session().next_seq());
  }

  Rig rig{kMemoryStore};
  std::size_t effects = 0;
  Result<> durable;
};

TEST(Durability, TheLogIsSyncedBeforeEachRequestAndEachToolBody) {
  Attempt attempt(std::nullopt);
  EXPECT_EQ(attempt.effects, 4);
  EXPECT_TRUE(attempt.durable);
  EXPECT_EQ(attempt.rig.stored().back().type(), "turn/end");
}

TEST(Durability, NothingHappensAfterAFailedSync) {
  for (std::size_t writes = 0; writes <= 4; ++writes) {
    Attempt attempt(writes);
    attempt.rig.ask("Again.");
    EXPECT_EQ(attempt.effects, writes);
    EXPECT_EQ(attempt.durable.error().code, "STORAGE");
  }
}

TEST(Durability, AFlushListenerThatFailsStopsTheRequest) {
  Rig rig;
  rig.scope().on(kSessionFlush,
                 [](Session&) { return ready<Result<>>(fail("MIRROR", "No copy.")); });
  rig.ask();
  EXPECT_TRUE(rig.model.bodies.empty());
  EXPECT_EQ(all_of<TurnEnd>(rig.stored()).at(0).reason.error.value().code, "MIRROR");
}

}  // namespace
}  // namespace rein::testing
