// A real session's files, cut short and spoilt at each byte. With REIN_THOROUGH unset, only some of
// the bytes are tried, and only some of the results are resumed.
#include <fcntl.h>
#include <gmock/gmock.h>

#include "api/api.hpp"
#include "base/environment.hpp"
#include "base/paths.hpp"
#include "session/history.hpp"
#include "support/log_checks.hpp"
#include "support/rig.hpp"

namespace rein::testing {
namespace {

namespace fs = std::filesystem;

/// SQLite's page, and the start of one, where it keeps its own books.
constexpr std::size_t kPageBytes = 4096;
constexpr std::size_t kHeaderBytes = 112;

struct Target {
  const char* store;
  const char* file;
  /// Whether the files are taken as a crash leaves them, or after the session is closed.
  bool has_crashed;
  std::size_t usual_stride;
};

std::ostream& operator<<(std::ostream& out, const Target& target) { return out << target.file; }

class Damage : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override {
    rig.write("f", "text\n");
    const Call look{"read", R"({"file_path":"f"})"};
    rig.model.responses = {
        reply("I will look.", {look, {"bash", R"({"command":"echo ran"})"}}, "Hm."),
        reply("First."), reply("", {look})};
    rig.ask("One.");
    rig.ask("Two.");
    id = rig.agent().session().id();
    folder = rig.session_folder();
    if (GetParam().has_crashed) take_files();
    must(rig.run(rig.agent().dispose()));
    if (!GetParam().has_crashed) take_files();
    original = must(rig.run(read_all(*must(rig.run(store.open(id))))));
  }

  void take_files() {
    for (const auto& path : entries_of(folder)) {
      if (!path.native().ends_with("-shm"))
        files[path.filename()] = read_file(path, 1U << 30U).value();
    }
  }

  void lay_out(const std::string& bytes) const {
    for (const auto& path : entries_of(folder)) fs::remove(path);
    for (const auto& [name, content] : files) {
      File::open(folder / name, O_WRONLY | O_CREAT, S_IRWXU)
          .value()
          .write(name == GetParam().file ? bytes : content)
          .value();
    }
  }

  /// How many events can be read, which are the original ones. Nothing if not even the header can.
  std::optional<Seq> sound_events(Result<>& end) {
    const auto reader = rig.run(store.open(id));
    if (!reader) return std::nullopt;
    Seq count = 0;
    const auto compare = [&](const std::vector<Event>& page) {
      for (const auto& event : page)
        EXPECT_EQ(event.json(), original.at(static_cast<std::size_t>(count++)).json());
      return ready(Result<>());
    };
    end = rig.run(for_each_page(**reader, compare));
    return count;
  }

  void resume(Seq sound, const Result<>& end) {
    if (!end) {
      ASSERT_EQ(end.error().code, kLogDamaged) << end.error().message;
      must(rig.run(must(rig.run(store.claim(id)))->salvage(sound, {})));
    }
    must(rig.run(api.call(ResumeSession{{rig.path("")}, id})));
    must(rig.run(api.call(SendPrompt{id, "Again."})));
    EXPECT_EQ(must(rig.run(api.call(AwaitIdle{id}))).level, Level::done);
    must(rig.run(api.call(CloseSession{id})));
    EXPECT_EQ(refusal_of(rig.model.bodies.back()), "");
    const auto events = must(rig.run(read_all(*must(rig.run(store.open(id))))));
    EXPECT_EQ(imbalance_of(events), "");
    EXPECT_TRUE(std::ranges::equal(events | std::views::take(sound),
                                   original | std::views::take(sound), {}, &Event::json,
                                   &Event::json));
  }

  /// Gives how many events were sound at each byte that was tried.
  std::vector<Seq> sweep(const std::function<std::string(std::string, std::size_t)>& spoil) {
    const auto& bytes = files.at(GetParam().file);
    const bool is_thorough = environment_variable("REIN_THOROUGH").has_value();
    std::vector<Seq> counts;
    std::set<std::pair<Seq, bool>> resumed;
    for (std::size_t at = 0; at < bytes.size() && !HasFailure();
         at += is_thorough || at < kHeaderBytes ? 1 : GetParam().usual_stride) {
      SCOPED_TRACE("at byte " + std::to_string(at));
      lay_out(spoil(bytes, at));
      Result<> end;
      const auto sound = sound_events(end);
      counts.push_back(sound.value_or(-1));
      if (sound &&
          (resumed.emplace(*sound, end.has_value()).second ||
           (is_thorough && (at % GetParam().usual_stride == 0 || at % kPageBytes < kHeaderBytes))))
        EXPECT_NO_THROW(resume(*sound, end));
    }
    return counts;
  }

  Rig rig{GetParam().store};
  SessionStore& store = rig.service<SessionStore>();
  Api& api = rig.service<Api>();
  std::string id;
  fs::path folder;
  std::map<std::string, std::string> files;
  std::vector<Event> original;
};

INSTANTIATE_TEST_SUITE_P(Stores, Damage,
                         ::testing::Values(Target{"", "session.jsonl.zst", true, 23},
                                           Target{kSqliteStore, "session.db-wal", true, 997},
                                           Target{kSqliteStore, "session.db", false, 251}));

TEST_P(Damage, ACutCostsOnlyWhatFollowsIt) {
  const auto counts =
      sweep([](const std::string& bytes, std::size_t at) { return bytes.substr(0, at); });
  EXPECT_TRUE(std::ranges::is_sorted(counts));
  EXPECT_GT(std::set(counts.begin(), counts.end()).size(), 3);
}

TEST_P(Damage, NoChangedByteIsEverReadAsAnotherEvent) {
  const auto counts = sweep([](std::string bytes, std::size_t at) {
    bytes[at] = static_cast<char>(~bytes[at]);
    return bytes;
  });
  EXPECT_GT(std::ranges::count_if(counts, [&](Seq count) { return count < std::ssize(original); }),
            10);
}

class FrameDamage : public Damage {};

INSTANTIATE_TEST_SUITE_P(Stores, FrameDamage,
                         ::testing::Values(Target{"", "session.jsonl.zst", true, 1}));

/// A size that is spoilt makes a frame look as if the file ended within it.
TEST_P(FrameDamage, OnlyTheLastFrameCanPassForATornTail) {
  const auto& bytes = files.at(GetParam().file);
  const auto last_frame = bytes.rfind("\x28\xB5\x2F\xFD");
  for (auto frame = bytes.find("\x28\xB5\x2F\xFD", 1); frame < last_frame;
       frame = bytes.find("\x28\xB5\x2F\xFD", frame + 1)) {
    for (auto at = frame; at < frame + 12; ++at) {
      auto spoilt = bytes;
      spoilt[at] = static_cast<char>(spoilt[at] ^ 0x0F);
      lay_out(spoilt);
      Result<> end;
      EXPECT_TRUE(sound_events(end) == std::ssize(original) || !end) << at;
    }
  }
  for (const auto& tail :
       {std::string(5000, '\0'), bytes.substr(last_frame, 20) + std::string(200, 'x')}) {
    lay_out(bytes + tail);
    EXPECT_EQ(must(rig.run(load_session(store, id))).torn_bytes, tail.size());
  }
  lay_out(bytes + bytes.substr(last_frame));
  EXPECT_EQ(rig.run(load_session(store, id)).error().code, kLogDamaged) << "a frame is repeated";
}

}  // namespace
}  // namespace rein::testing
