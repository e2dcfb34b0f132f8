#include <gmock/gmock.h>

#include "plugins/stores/jsonl/log_file.hpp"
#include "support/rig.hpp"

namespace rein::testing {
namespace {

using ::testing::HasSubstr;

const SessionHeader& header() {
  static const SessionHeader kHeader{.id = "s1", .created_at = 5, .cwd = "/srv/my app"};
  return kHeader;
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
  Rig rig{GetParam()};
  SessionStore& store = rig.service<SessionStore>();
};

INSTANTIATE_TEST_SUITE_P(Providers, StoreContract, ::testing::Values("", kMemoryStore));

TEST_P(StoreContract, NothingIsStoredBeforeTheFirstWrite) {
  const auto writer = store.create(header());
  EXPECT_EQ(rig.run(store.open("s1")).error().code, "SESSION_NOT_FOUND");
}

TEST_P(StoreContract, WhatWasWrittenIsReadBack) {
  const auto events = batch(0, 3);
  must(rig.run(store.create(header())->write(events)));
  const auto reader = must(rig.run(store.open("s1")));
  EXPECT_EQ(to_json(reader->header()), to_json(header()));
  const auto loaded = must(rig.run(read_all(*reader)));
  ASSERT_EQ(loaded.size(), 3);
  EXPECT_EQ(loaded[2].json(), events[2].json());
}

TEST_P(StoreContract, AReaderGoesInPagesAndFollowsTheWriter) {
  const auto writer = store.create(header());
  for (Seq first = 0; first < 2400; first += 600) must(rig.run(writer->write(batch(first, 600))));
  const auto reader = must(rig.run(store.open("s1")));
  const auto page = must(rig.run(reader->next_page()));
  EXPECT_LT(page.size(), 2400);
  EXPECT_EQ(page.size() + must(rig.run(read_all(*reader))).size(), 2400);
  must(rig.run(writer->write(batch(2400, 1))));
  EXPECT_EQ(must(rig.run(reader->next_page())).at(0).seq(), 2400);
}

/// A file of two batches: three events, then two.
class LogFile : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto writer = create_log_file(rig.path("log"), header());
    must(rig.run(writer->write(batch(0, 3))));
    first_end = rig.read("log").size();
    must(rig.run(writer->write(batch(3, 2))));
    bytes = rig.read("log");
  }

  Result<std::vector<Event>> load(std::string_view content) {
    rig.write("copy", content);
    return open_log_file(rig.path("copy")).and_then([&](auto reader) {
      return rig.run(read_all(*reader));
    });
  }

  Rig rig;
  std::size_t first_end = 0;
  std::string bytes;
};

TEST_F(LogFile, ATornLastFrameCostsOnlyThatFrame) {
  for (auto size = first_end; size < bytes.size(); ++size)
    EXPECT_EQ(must(load(bytes.substr(0, size))).size(), 3);
}

TEST_F(LogFile, NoChangedByteIsEverReadAsAnotherEvent) {
  const auto original = must(load(bytes));
  std::size_t noticed = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    auto damaged = bytes;
    damaged[at] = static_cast<char>(~damaged[at]);
    const auto loaded = load(damaged).value_or(std::vector<Event>());
    noticed += loaded.size() < original.size() ? 1U : 0U;
    for (std::size_t i = 0; i < loaded.size(); ++i)
      ASSERT_EQ(loaded[i].json(), original[i].json()) << at;
  }
  EXPECT_GT(noticed, bytes.size() * 9 / 10);
}

TEST_F(LogFile, ARepeatedFrameIsDamage) {
  EXPECT_THAT(load(bytes + bytes.substr(first_end)).error().message,
              HasSubstr("damaged at event 5"));
}

TEST_F(LogFile, ANewerFormatIsRefusedByName) {
  must(rig.run(create_log_file(rig.path("newer"), {.version = 2, .id = "s2"})->write(batch(0, 1))));
  EXPECT_THAT(load(rig.read("newer")).error().message, HasSubstr("format version 2"));
}

}  // namespace
}  // namespace rein::testing
