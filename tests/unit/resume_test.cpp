#include <gmock/gmock.h>

#include "api/api.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "session/history.hpp"
#include "session/repair.hpp"
#include "support/log_checks.hpp"
#include "support/rig.hpp"

namespace rein::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

/// Resumes the first `count` events of a log in the memory store, and returns the whole new log.
std::vector<Event> resume_after(Rig& rig, const std::vector<Event>& events, std::ptrdiff_t count) {
  auto& api = rig.service<Api>();
  rig.disk.logs["cut"] = {{.id = "cut", .cwd = "/"}, "/", {events.begin(), events.begin() + count}};
  must(rig.run(api.call(ResumeSession{{rig.path("")}, "cut"})));
  must(rig.run(api.call(SendPrompt{"cut", "Again."})));
  EXPECT_EQ(must(rig.run(api.call(AwaitIdle{"cut"}))).level, Level::done);
  must(rig.run(api.call(CloseSession{"cut"})));
  return rig.disk.logs.at("cut").events;
}

TEST(Resume, AfterAnyEventNoInputIsLostAndNoCallRunsAgain) {
  Rig rig(kMemoryStore);
  const auto ran = [](const char* tag) {
    return Call{"bash", formatted(R"({{"command":"echo {} >> ran"}})", std::string(tag))};
  };
  rig.model.responses = {http_error(503, "busy"), reply("Two calls.", {ran("a"), ran("b")}, "Hm.")};
  must(rig.agent().send(user_message("First."), Delivery::followup));
  must(rig.agent().send(user_message("Second."), Delivery::followup));
  must(rig.agent().send(user_message("Aside."), Delivery::inject));
  must(rig.run(rig.agent().idle()));
  const auto events = rig.stored();

  for (std::ptrdiff_t count = 3; count <= std::ssize(events); ++count) {
    SCOPED_TRACE(count);
    const auto resumed = resume_after(rig, events, count);
    ASSERT_EQ(imbalance_of(resumed), "");
    ASSERT_EQ(refusal_of(rig.model.bodies.back()), "");
    ASSERT_EQ(rig.read("ran"), "a\nb\n");
    const auto conversation = conversation_of(rig.model.bodies.back());
    for (const auto* input : {"user: First.", "user: Second.", "user: Aside.", "user: Again."})
      ASSERT_THAT(conversation, Contains(input).Times(1));

    const auto called =
        all_of<ToolCalled>(std::span(events).first(static_cast<std::size_t>(count))).size();
    for (const auto& [index, result] : std::views::enumerate(all_of<ToolResult>(resumed))) {
      if (result.error)
        ASSERT_EQ(result.error->code, std::cmp_less(index, called) ? kOutcomeUnknown : kNotStarted);
    }
  }
}

TEST(Resume, AnEventThatIsNeededAndUnknownIsRefusedByName) {
  Rig rig(kMemoryStore);
  const auto event = [](const char* json) { return must(Event::parse(must(parse_json(json)))); };
  const auto optional =
      event(R"({"type":"gone/optional","seq":0,"time":1,"data":{},"ignorable":true})");
  EXPECT_EQ(resume_after(rig, {optional}, 1).front().json(), optional.json());
  rig.disk.logs.at("cut").events = {event(R"({"type":"gone/needed","seq":0,"time":1,"data":{}})")};
  EXPECT_THAT(rig.run(load_session(rig.service<SessionStore>(), "cut")).error().message,
              HasSubstr("gone/needed"));
}

class Checkpoints : public ::testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(Stores, Checkpoints, ::testing::Values("", kSqliteStore));

TEST_P(Checkpoints, GiveTheSameStateAsTheWholeLogAndCanBeDeleted) {
  Rig rig(GetParam());
  auto& store = rig.service<SessionStore>();
  auto& session = rig.agent().session();
  rig.write("f", std::string(1500, 'x') + '\n');
  rig.model.keeps_bodies = false;
  rig.model.answer = [&](const HttpRequest&) {
    return session.progress().steps() % 100 == 0
               ? reply("Done.")
               : reply("On we go.", {{"read", R"({"file_path":"f"})"}});
  };
  for (int turn = 0; turn < 3; ++turn) {
    rig.ask();
    std::vector<Seq> hidden;
    for (const auto& node : session.surface().nodes()) hidden.push_back(node.seq);
    session.append(UserMessage{plugin_message("test", "Earlier.")},
                   Placement{{{hidden.front(), hidden.back()}}, hidden});
  }
  must(rig.agent().send(user_message("Queued."), Delivery::inject));
  must(rig.run(rig.agent().dispose()));

  const auto quick = must(rig.run(load_session(store, session.id())));
  EXPECT_LT(quick.replayed, session.next_seq() / 2);
  EXPECT_EQ(to_json(quick.state), to_json(session.state()));
  for (const auto& path : entries_of(rig.session_folder())) {
    if (path.extension() == ".checkpoint") resize_file(path, file_size(path) - 1);
  }
  const auto whole = must(rig.run(load_session(store, session.id())));
  EXPECT_EQ(whole.replayed, session.next_seq());
  EXPECT_EQ(to_json(whole.state), to_json(session.state()));
}

}  // namespace
}  // namespace rein::testing
