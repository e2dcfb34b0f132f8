// What every provider of `SessionStore` has to do.
#include <gmock/gmock.h>

#include "session/history.hpp"
#include "support/rig.hpp"

namespace rein::testing {
namespace {

using ::testing::ElementsAre;

SessionHeader header(std::string id = "s1", std::int64_t time = 5,
                     std::string cwd = "/srv/my app") {
  return {.id = std::move(id), .created_at = time, .cwd = std::move(cwd)};
}

std::vector<Event> batch(Seq first, Seq count) {
  std::vector<Event> events;
  for (auto seq = first; seq < first + count; ++seq) {
    events.emplace_back(seq, seq, UserMessage{user_message("line\n\"é\"")}, Placement{});
  }
  return events;
}

class StoreContract : public ::testing::TestWithParam<const char*> {
 protected:
  void put(const SessionHeader& made, const std::vector<Event>& events) {
    must(rig.run(store.create(made, 0)->write(events)));
  }
  std::unique_ptr<LogReader> open(const std::string& id = "s1") {
    return must(rig.run(store.open(id)));
  }
  std::vector<Event> rest_of(LogReader& reader) { return must(rig.run(read_all(reader))); }
  std::vector<std::string> ids(SessionFilter filter = {}) {
    const auto sessions = must(rig.run(store.list(std::move(filter))));
    return {std::from_range, sessions | std::views::transform(&StoredSession::id)};
  }

  Rig rig{GetParam()};
  SessionStore& store = rig.service<SessionStore>();
};

INSTANTIATE_TEST_SUITE_P(Providers, StoreContract,
                         ::testing::Values("", kSqliteStore, kMemoryStore));

TEST_P(StoreContract, NothingIsStoredBeforeTheFirstWrite) {
  const auto writer = store.create(header(), 0);
  EXPECT_EQ(rig.run(store.open("s1")).error().code, kSessionNotFound);
  EXPECT_EQ(rig.run(store.claim("s1")).error().code, kSessionNotFound);
  EXPECT_THAT(ids(), ElementsAre());
}

TEST_P(StoreContract, WhatWasWrittenIsReadBack) {
  auto events = batch(0, 3);
  for (Seq seq = 3; seq < 9; ++seq)
    events.emplace_back(seq, 7 - seq, AssistantChunk{{1, 1}, TextDelta{0, "你"}});
  const auto* foreign =
      R"({"type":"x/y","seq":9,"time":1,"data":{"a":[1.5,null]},"ignorable":true})";
  events.push_back(must(Event::parse(must(parse_json(foreign)))));
  put(header(), events);
  const auto reader = open();
  EXPECT_EQ(to_json(reader->header()), to_json(header()));
  EXPECT_TRUE(std::ranges::equal(rest_of(*reader), events, {}, &Event::json, &Event::json));
}

TEST_P(StoreContract, AReaderGoesInPagesAndFollowsTheWriter) {
  const auto writer = store.create(header(), 0);
  for (Seq first = 0; first < 2400; first += 600) must(rig.run(writer->write(batch(first, 600))));
  const auto reader = open();
  const auto page = must(rig.run(reader->next_page()));
  EXPECT_LT(page.size(), 2400);
  EXPECT_EQ(page.size() + rest_of(*reader).size(), 2400);
  must(rig.run(writer->write(batch(2400, 1))));
  EXPECT_EQ(must(rig.run(reader->next_page())).at(0).seq(), 2400);
}

TEST_P(StoreContract, ACopyAppearsWholeOrNotAtAll) {
  auto writer = store.create(header(), 5);
  must(rig.run(writer->write(batch(0, 3))));
  EXPECT_THAT(ids(), ElementsAre());
  writer.reset();
  writer = store.create(header(), 5);
  must(rig.run(writer->write(batch(0, 3))));
  must(rig.run(writer->write(batch(3, 2))));
  EXPECT_EQ(rest_of(*open()).size(), 5);
}

TEST_P(StoreContract, ASessionIsNeverWrittenOver) {
  put(header(), batch(0, 3));
  EXPECT_EQ(rig.run(store.create(header(), 0)->write(batch(0, 1))).error().code, "SESSION_EXISTS");
  EXPECT_EQ(rest_of(*open()).size(), 3);
}

TEST_P(StoreContract, ThereIsOneWriterAtATime) {
  auto writer = store.create(header(), 0);
  must(rig.run(writer->write(batch(0, 3))));
  const auto refused = rig.run(store.claim("s1")).error();
  EXPECT_EQ(refused.code, kSessionInUse);
  EXPECT_THAT(refused.message, ::testing::HasSubstr("process"));
  writer.reset();

  auto session = must(rig.run(claim_session(store, "s1")));
  EXPECT_EQ(rig.run(store.claim("s1")).error().code, kSessionInUse);
  writer = must(rig.run(session.claim->continue_at(session.end, "/srv/moved")));
  session.claim.reset();
  EXPECT_EQ(rig.run(store.claim("s1")).error().code, kSessionInUse);
  must(rig.run(writer->write(batch(3, 2))));
  EXPECT_EQ(rest_of(*open()).size(), 5);
  EXPECT_THAT(ids({.cwd = "/srv/moved"}), ElementsAre("s1"));
  EXPECT_THAT(ids({.cwd = "/srv/my app"}), ElementsAre());
}

TEST_P(StoreContract, SessionsAreListedNewestFirstByFolderAndPrefix) {
  put(header("ab", 2000), batch(0, 1));
  put(header("ac", 3000, "/srv/my-app"), batch(0, 1));
  put(header("b", 1000), {});
  EXPECT_THAT(ids(), ElementsAre("ac", "ab", "b"));
  EXPECT_THAT(ids({.cwd = "/srv/my app"}), ElementsAre("ab", "b"));
  EXPECT_THAT(ids({.id_prefix = "a"}), ElementsAre("ac", "ab"));
  rest_of(*open("b"));
  EXPECT_THAT(ids(), ElementsAre("ac", "ab", "b")) << "reading is no update";
  must(rig.run(must(rig.run(store.claim("ab")))->remove()));
  EXPECT_THAT(ids(), ElementsAre("ac", "b"));
}

TEST_P(StoreContract, APositionIsFoundAgainUntilWhatPrecedesItChanges) {
  const auto writer = store.create(header(), 0);
  must(rig.run(writer->write(batch(0, 3))));
  const auto first = open();
  rest_of(*first);
  must(rig.run(writer->write(batch(3, 2))));
  const auto second = open();
  ASSERT_TRUE(rig.run(second->skip_to(first->position())));
  EXPECT_EQ(rest_of(*second).at(0).seq(), 3);

  put(header("other"), batch(0, 3));
  const auto other = open("other");
  EXPECT_FALSE(rig.run(other->skip_to(first->position())));
  EXPECT_EQ(rest_of(*other).size(), 3);
}

TEST_P(StoreContract, ACheckpointSparesTheEventsBeforeItUntilASalvage) {
  auto writer = store.create(header(), 0);
  must(rig.run(writer->write(batch(0, 3))));
  rig.run(writer->keep_checkpoint(must(rig.run(load_session(store, "s1"))).state));
  must(rig.run(writer->write(batch(3, 2))));
  writer.reset();
  const auto loaded = must(rig.run(load_session(store, "s1")));
  EXPECT_EQ(loaded.replayed, 2);
  EXPECT_EQ(loaded.state.surface().nodes().size(), 5);

  must(rig.run(must(rig.run(store.claim("s1")))->salvage(2, batch(2, 2))));
  EXPECT_EQ(must(rig.run(load_session(store, "s1"))).replayed, 4);
}

}  // namespace
}  // namespace rein::testing
