#include <gmock/gmock.h>

#include "base/text.hpp"
#include "config/compose.hpp"
#include "config/layers.hpp"
#include "seams/reloading.hpp"
#include "support/log_checks.hpp"
#include "support/rig.hpp"

namespace rein::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A turn that edits a file which only the first turn has read.
void take_turn(Rig& rig, int number) {
  const auto edit =
      formatted(R"({{"file_path":"f","old_string":"{}","new_string":"{}"}})", number, number + 1);
  auto& responses = rig.model.responses;
  if (number == 0) responses.push_back(reply("", {{"read", R"({"file_path":"f"})"}}));
  responses.push_back(reply("", {{"edit", edit}, {"bash", R"({"command":"cat f"})"}}));
  responses.push_back(reply("Done."));
  rig.ask();
}

TEST(Reload, EachRowStartsAgainUnderALiveSessionOrIsHeld) {
  Rig rig(
      std::string(kSandboxed) +
      "- {id: limits, merge: {maxTime: 1h, maxSteps: 1000}}\n- {id: code-mode, disabled: false}");
  // The same plugins under other names, so that any row can be made to differ.
  std::deque<std::string> names;
  for (auto plugin : std::vector(rig.catalog)) {
    plugin.name = names.emplace_back(std::string(plugin.name) + " again");
    rig.catalog.push_back(plugin);
  }
  auto rows = rig.rows;
  must(rig.tree.level().provide(
      Composer::kService, std::make_shared<Composer>(rig.tree, rig.catalog, Composition{},
                                                     [&] { return Result<Composition>({rows}); })));
  rig.write("f", "0");
  take_turn(rig, 0);

  std::vector<std::string> held;
  for (int number = 1; auto& row : rows) {
    if (row.disabled) continue;
    SCOPED_TRACE(row.id);
    const auto name = std::exchange(row.name, row.name + " again");
    const auto first = rig.agent().session().next_seq();
    take_turn(rig, number++);
    auto events = rig.stored();
    ASSERT_EQ(imbalance_of(events), "");
    ASSERT_EQ(results_of(events).back(), std::to_string(number));
    const auto notice =
        std::ranges::find(events | std::views::drop(first), UserNotice::kType, &Event::type);
    ASSERT_NE(notice, events.end());
    if (const auto text = notice->as<UserNotice>()->text;
        text != formatted("Reloaded: {}.", row.id)) {
      ASSERT_THAT(text, HasSubstr("next start"));
      held.push_back(row.id);
      row.name = name;
    }
  }
  EXPECT_THAT(rig.reports, ElementsAre());
  EXPECT_THAT(held, ElementsAre("llm", "clock", "session-store", "tools", "commands", "prompt",
                                "agent-loop", "api", "live-reload"));
}

}  // namespace
}  // namespace rein::testing
