// The property that everything rests on: each request is the one that its log on disk gives.
#include <gmock/gmock.h>

#include <random>

#include "base/text.hpp"
#include "seams/llm.hpp"
#include "seams/prompt.hpp"
#include "support/log_checks.hpp"
#include "support/probe_tool.hpp"

namespace rein::testing {
namespace {

/// A session in which the model, the user and plugins all do things at random.
class Chaos {
 public:
  explicit Chaos(unsigned seed) : random_(seed) {
    add_probes(rig_, [this](const std::string&, ToolCall& call) {
      if (chance(6)) call.contexts.push_back(plugin_message("test", text()));
      meddle();
      return echo(text() + "\xFF", call);
    });
    rig_.model.answer = [this](const HttpRequest&) {
      sent_at_.push_back(rig_.agent().session().next_seq());
      meddle();
      return response();
    };
    rig_.scope().on(kPreStep, [this](const StepContext&, Next<StepEntry> next) {
      if (chance(6)) summarise();
      return std::move(next)();
    });
    rig_.scope().on(kAgentRequest, [this](const StepContext&, Next<CallConfig> next) {
      return chance(8) ? ready<Result<CallConfig>>(CallConfig{"deepseek", "other", "none"})
                       : std::move(next)();
    });
  }

  void play_and_check() {
    for (int turn = 0; turn < 5; ++turn) {
      if (chance(4))
        must(rig_.scope().require<Prompt>()->add(rig_.scope(), std::to_string(turn),
                                                 {.text = text()}));
      rig_.ask(text() + "?");
    }
    const auto events = rig_.stored();
    EXPECT_EQ(imbalance_of(events), "");
    ASSERT_FALSE(sent_at_.empty());

    // Input may be logged between a request's sync and its sending, but nothing on the surface.
    Surface surface;
    const auto adapter = must(rig_.service<Llm>().find(rig_.scope(), "deepseek"));
    auto next = events.begin();
    for (std::size_t i = 0; i < sent_at_.size(); ++i) {
      for (; next->seq() < sent_at_[i]; ++next) must(surface.apply(*next));
      ASSERT_EQ(adapter->body_of(surface.request()), rig_.model.bodies.at(i)) << "request " << i;
    }
  }

 private:
  bool chance(unsigned one_in) { return random_() % one_in == 0; }

  std::string text() {
    constexpr std::array kPieces{"a",    " word", "\n", "\"",   "\\",
                                 "你好", "🙂",    "\t", "\x01", "</x>"};
    std::string result;
    while (!chance(5)) result += kPieces.at(random_() % kPieces.size());
    return result;
  }

  Response response() {
    if (chance(8)) return http_error(chance(4) ? 400 : 500, text());
    std::vector<Call> calls;
    while (!chance(3)) {
      calls.push_back(chance(2) ? look("x") : act("y"));
      if (chance(5)) calls.back().arguments = text();
    }
    auto result = reply(text(), calls, text());
    if (chance(10)) result.pieces.pop_back();
    if (chance(15)) result.pieces.push_back(chat_event({}, "length"));
    return result;
  }

  void meddle() {
    auto& agent = rig_.agent();
    if (chance(10))
      must(agent.send(user_message(text()), chance(2) ? Delivery::steer : Delivery::inject));
    if (chance(25)) must(agent.send(user_message(text()), Delivery::followup));
    if (chance(25)) agent.cancel({.kind = "user"}, chance(2) ? Queued::keep : Queued::discard);
  }

  /// Replaces a start of the surface that ends before a reply.
  void summarise() {
    auto& session = rig_.agent().session();
    std::vector<Seq> hidden;
    for (const auto& node : session.surface().nodes()) {
      if (node.message->role == Role::assistant && chance(2)) break;
      hidden.push_back(node.seq);
    }
    if (hidden.empty()) return;
    session.append(UserMessage{plugin_message("test", text())},
                   Placement{{{hidden.front(), hidden.back()}}, hidden});
  }

  std::mt19937 random_;
  std::vector<Seq> sent_at_;
  Rig rig_;
};

TEST(Rebuild, EachRequestEqualsTheOneRebuiltFromTheLogOnDisk) {
  for (unsigned seed = 1; seed <= 30; ++seed) {
    SCOPED_TRACE(formatted("seed {}", seed));
    Chaos(seed).play_and_check();
  }
}

}  // namespace
}  // namespace rein::testing
