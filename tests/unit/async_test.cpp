#include <gmock/gmock.h>

#include <thread>

#include "async/clock.hpp"
#include "async/offload.hpp"
#include "async/task_group.hpp"

namespace rein {
namespace {

using namespace std::chrono_literals;

Task<> sleep_then_clean_up(Stop stop, std::string& story) {
  story += co_await sleep(1h, stop) ? "slept " : "woken by " + stop.cause().kind;
  story += co_await sleep(1ms) ? ", cleaned up" : "";
}

TEST(Stop, ReachesChildrenWithItsFirstCauseAndLetsThemCleanUp) {
  EventLoop loop;
  StopSource parent;
  const StopSource child(parent.stop());
  std::string story;
  TaskGroup group;
  group.spawn(sleep_then_clean_up(child.stop(), story));
  loop.run(yield());
  parent.request({.kind = "user"});
  parent.request({.kind = "later"});
  EXPECT_EQ(story, "");
  loop.run(group.drain());
  EXPECT_EQ(story, "woken by user, cleaned up");
}

TEST(Stop, ADeadlineIsATimeoutThatLeavesItsParentAlone) {
  EventLoop loop;
  const StopSource parent;
  const Deadline deadline(1ms, parent.stop());
  EXPECT_FALSE(loop.run(sleep(1h, deadline.stop())));
  EXPECT_EQ(deadline.stop().cause().kind, "timeout");
  EXPECT_FALSE(parent.stop().requested());
}

TEST(Offload, RunsElsewhereAndBringsBackValuesAndExceptions) {
  EventLoop loop;
  const auto there =
      loop.run(offload([] { return Result<std::thread::id>(std::this_thread::get_id()); }));
  EXPECT_NE(there.value(), std::this_thread::get_id());
  const auto thrown = loop.run(offload([]() -> Result<> { throw std::runtime_error("boom"); }));
  EXPECT_THAT(thrown.error().message, testing::HasSubstr("boom"));
}

TEST(Timer, NeverCallsBackOnceDestroyed) {
  EventLoop loop;
  bool called = false;
  std::optional<Timer> timer(std::in_place, 0ms, [&] { called = true; });
  timer.reset();
  loop.run(sleep(2ms));
  EXPECT_FALSE(called);
}

}  // namespace
}  // namespace rein
