#include <gmock/gmock.h>

#include "kernel/dispatch.hpp"
#include "kernel/registry.hpp"
#include "kernel/tree.hpp"

namespace rein {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Story = std::vector<std::string>;

constexpr Emit<Story> kEmit{"test/emit"};
constexpr Serial<Story> kSerial{"test/serial"};
constexpr Parallel<Story> kParallel{"test/parallel"};
constexpr Waterfall<Story, std::string> kWaterfall{"test/waterfall"};

class Kernel : public testing::Test {
 protected:
  void TearDown() override { loop.run(tree.close()); }

  EventLoop loop;
  Story story;
  Story reports;
  Tree tree{Scope::root(
      [this](std::string_view, const Error& error) { reports.push_back(error.message); })};
  Scope& root = tree.level();
};

auto tell(std::string word) {
  return [word = std::move(word)](Story& story) { story.push_back(word); };
}

Task<Result<>> in_two_parts(std::string name, bool fails, Story& story) {
  story.push_back(name + " begins");
  co_await yield();
  story.push_back(name + " ends");
  if (fails) throw std::runtime_error(name);
  co_return {};
}

Task<Result<std::string>> wrap(std::string name, Story& /*story*/, Next<std::string> next) {
  co_return name + "(" + (co_await std::move(next)()).value_or("failed") + ")";
}

TEST_F(Kernel, ListenersGoByPhaseThenLevelThenRank) {
  const auto inner = root.nest("inner");
  inner->on(kEmit, tell("inner"));
  inner->on(kEmit, tell("inner first"), Phase::first);
  root.attach("b", 2)->on(kEmit, tell("row 2"));
  root.attach("a", 1)->on(kEmit, tell("row 1"));
  root.on(kEmit, tell("last"), Phase::last);
  root.nest("sibling")->on(kEmit, tell("never"));
  emit(*inner, kEmit, story);
  EXPECT_THAT(story, ElementsAre("inner first", "row 1", "row 2", "inner", "last"));
}

TEST_F(Kernel, AnObserverThatThrowsIsNamedAndTheRestRun) {
  root.attach("faulty")->on(kEmit, [](Story&) { throw std::runtime_error("boom"); });
  root.on(kEmit, tell("after"));
  emit(root, kEmit, story);
  EXPECT_THAT(story, ElementsAre("after"));
  EXPECT_THAT(reports,
              ElementsAre(AllOf(HasSubstr("boom"), HasSubstr("faulty"), HasSubstr("test/emit"))));
}

TEST_F(Kernel, SerialStopsAtTheFirstFailure) {
  for (const std::string name : {"a", "b", "c"})
    root.on(kSerial, std::bind_front(in_two_parts, name, name == "b"));
  EXPECT_FALSE(loop.run(dispatch(root, kSerial, story)));
  EXPECT_THAT(story, ElementsAre("a begins", "a ends", "b begins", "b ends"));
}

TEST_F(Kernel, ParallelOverlapsAndAwaitsAll) {
  for (const std::string name : {"a", "b"})
    root.on(kParallel, std::bind_front(in_two_parts, name, name == "a"));
  EXPECT_FALSE(loop.run(dispatch(root, kParallel, story)));
  EXPECT_THAT(story, ElementsAre("a begins", "b begins", "a ends", "b ends"));
}

TEST_F(Kernel, AWaterfallNestsAndCanAnswerForTheRest) {
  root.on(kWaterfall, std::bind_front(wrap, "a"));
  root.on(kWaterfall, std::bind_front(wrap, "b"));
  EXPECT_EQ(loop.run(dispatch(root, kWaterfall, story, answer<std::string>("core"))).value(),
            "a(b(core))");
  root.on(kWaterfall, [](Story&, Next<std::string>) { return ready<Result<std::string>>("mine"); });
  EXPECT_EQ(loop.run(dispatch(root, kWaterfall, story, answer<std::string>("core"))).value(),
            "a(b(mine))");
}

Task<Result<std::string>> call_twice(Story& /*story*/, Next<std::string> next) {
  std::ignore = co_await std::move(next)();
  co_return co_await std::move(next)();  // NOLINT(bugprone-use-after-move)
}

TEST_F(Kernel, NextWorksOnce) {
  root.on(kWaterfall, call_twice);
  EXPECT_THAT(loop.run(dispatch(root, kWaterfall, story, answer<std::string>(""))).error().message,
              HasSubstr("twice"));
}

Task<> work_until_stopped(Stop stop, Story& story) {
  co_await Condition().wait(std::move(stop));
  co_await yield();
  story.emplace_back("task ended");
}

TEST_F(Kernel, ClosingHidesStopsDrainsAndThenUnwindsNewestFirst) {
  const auto scope = root.attach("plugin");
  scope->defer([this] { story.emplace_back("first undone"); });
  scope->defer([this] { story.emplace_back("second undone"); });
  scope->attach("child")->defer([this] { story.emplace_back("child undone"); });
  scope->on(kEmit, tell("heard"));
  scope->spawn(work_until_stopped(scope->stop(), story));
  auto lease = scope->lease(&story);

  TaskGroup closers;
  closers.spawn(scope->close());
  closers.spawn(scope->close());
  for (int i = 0; i < 10; ++i) loop.run(yield());
  emit(root, kEmit, story);
  EXPECT_THAT(story, ElementsAre("task ended"));

  lease.reset();
  loop.run(closers.drain());
  EXPECT_THAT(story, ElementsAre("task ended", "child undone", "second undone", "first undone"));
}

TEST_F(Kernel, TheNearestEntryWinsUntilItsScopeCloses) {
  auto& registry = root.own<Registry<int>>("number");
  const auto inner = root.nest("inner");
  const auto plugin = inner->attach("plugin");
  ASSERT_TRUE(registry.add(*root.attach("outer"), "n", std::make_unique<int>(1)));
  ASSERT_TRUE(registry.add(*plugin, "n", std::make_unique<int>(2)));
  EXPECT_THAT(registry.add(root, "n", std::make_unique<int>(3)).error().message,
              HasSubstr("outer"));
  EXPECT_EQ(*registry.find(root, "n"), 1);
  EXPECT_EQ(*registry.find(*inner, "n"), 2);
  EXPECT_EQ(registry.visible(*inner).size(), 1);
  loop.run(plugin->close());
  EXPECT_EQ(*registry.find(*inner, "n"), 1);
}

struct Engine {
  static constexpr std::string_view kService = "engine";
};
struct Car {
  static constexpr std::string_view kService = "car";
};

class Mounted : public Kernel {
 protected:
  void note(Scope& scope) {
    story.push_back("+" + scope.name());
    scope.defer([this, name = scope.name()] { story.push_back("-" + name); });
  }

  /// Each row is "plugin" or "id=plugin", and "!" in front disables it.
  static std::vector<Row> rows_of(const Story& specs) {
    std::vector<Row> rows;
    for (const auto& spec : specs) {
      const auto text = spec.substr(spec.starts_with('!') ? 1 : 0);
      rows.push_back({.id = text.substr(0, text.find('=')),
                      .name = text.substr(text.find('=') + 1),
                      .disabled = spec.starts_with('!'),
                      .origins = {{"", "p.yml:" + std::to_string(rows.size() + 1)}}});
    }
    return rows;
  }

  Result<> mount(Tree& target, const Story& specs) { return target.mount(rows_of(specs), catalog); }

  std::string error_of(const Story& specs) { return mount(tree, specs).error().message; }

  std::vector<Plugin> catalog{
      make_plugin("engine",
                  [this](Scope& scope, Empty) {
                    note(scope);
                    return Result<std::unique_ptr<Engine>>(std::make_unique<Engine>());
                  }),
      make_plugin("car",
                  [this](Scope& scope, Empty, Engine&) {
                    note(scope);
                    return Result<std::unique_ptr<Car>>(std::make_unique<Car>());
                  }),
      make_plugin("driver",
                  [this](Scope& scope, Empty, Car&) {
                    note(scope);
                    return Result<>();
                  }),
      make_plugin("hybrid", [](Scope&, Empty, Car&) { return Result<std::unique_ptr<Engine>>(); }),
      make_plugin("broken", [](Scope&, Empty) -> Result<> { throw std::runtime_error("boom"); })};
};

TEST_F(Mounted, ProvidersStartFirstAndGoLast) {
  ASSERT_TRUE(mount(tree, {"driver", "car", "engine"}));
  ASSERT_TRUE(loop.run(tree.unload("engine")));
  EXPECT_THAT(story, ElementsAre("+engine", "+car", "+driver", "-driver", "-car", "-engine"));
  EXPECT_FALSE(root.offers("car"));
}

TEST_F(Mounted, AnInnerTreeUsesTheNearestServiceAndGoesBeforeIt) {
  ASSERT_TRUE(mount(tree, {"engine", "car"}));
  Tree preset(root.nest("preset"));
  ASSERT_TRUE(mount(preset, {"own-car=car", "driver"}));
  story.clear();
  ASSERT_TRUE(loop.run(tree.unload("car")));
  ASSERT_TRUE(loop.run(tree.unload("engine")));
  EXPECT_THAT(story, ElementsAre("-car", "-driver", "-own-car", "-engine"));
}

TEST_F(Mounted, AChangeThatFailsOnlyInTheRealTreeIsTakenBack) {
  catalog.push_back(make_plugin("fussy", [](Scope& scope, Empty) {
    return scope.provide("taken", std::make_shared<Empty>());
  }));
  ASSERT_TRUE(mount(tree, {"engine", "car", "driver"}));
  ASSERT_TRUE(root.provide("taken", std::make_shared<Empty>()));
  const auto change = loop.run(tree.change(rows_of({"engine", "!car", "fussy"}), catalog, {}));
  EXPECT_THAT(change.result.error().message, HasSubstr(R"(row "fussy")"));
  EXPECT_TRUE(root.offers("car"));
  EXPECT_EQ(change.started.size(), 2);
}

TEST_F(Mounted, AMistakeNamesItsRowAndStartsNothing) {
  EXPECT_THAT(error_of({"engine", "driver"}),
              AllOf(HasSubstr(R"(p.yml:2: row "driver")"), HasSubstr(R"(service "car")")));
  EXPECT_THAT(error_of({"!engine", "car"}),
              AllOf(HasSubstr(R"(p.yml:1: row "engine")"), HasSubstr(R"(row "car" needs)")));
  EXPECT_THAT(error_of({"engine", "spare=engine"}),
              AllOf(HasSubstr(R"(row "spare")"), HasSubstr(R"(row "engine")")));
  EXPECT_THAT(error_of({"car", "hybrid"}), HasSubstr("car -> hybrid -> car"));
  EXPECT_THAT(error_of({"engin"}), HasSubstr(R"(Did you mean "engine"?)"));
  EXPECT_THAT(story, ElementsAre());
  EXPECT_THAT(error_of({"broken"}), AllOf(HasSubstr(R"(row "broken")"), HasSubstr("boom")));
}

}  // namespace
}  // namespace rein
