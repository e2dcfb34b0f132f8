#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/file.h>

#include <csignal>

#include "base/text.hpp"
#include "seams/fs.hpp"
#include "seams/shell.hpp"
#include "seams/tools.hpp"
#include "support/log_checks.hpp"
#include "support/rig.hpp"

namespace rein::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class FsContract : public ::testing::TestWithParam<const char*> {
 protected:
  Rig rig{GetParam()};
  Fs& fs = rig.service<Fs>();
  std::string file = rig.path("a/b.txt");
};

INSTANTIATE_TEST_SUITE_P(Providers, FsContract, ::testing::Values("", kSandboxed, kMemoryFs));

TEST_P(FsContract, AWriteMakesFoldersAndReadsBackInSlices) {
  EXPECT_EQ(must(rig.run(fs.stat(rig.actor(), file))).kind, FileKind::absent);
  EXPECT_EQ(rig.run(fs.read(rig.actor(), file, 0, 1)).error().code, "FS_NOT_FOUND");
  const auto version = must(rig.run(fs.write(rig.actor(), file, "abcdef", {.absent = true})));
  EXPECT_EQ(must(rig.run(fs.stat(rig.actor(), rig.path("a")))).kind, FileKind::folder);
  EXPECT_EQ(must(rig.run(fs.stat(rig.actor(), rig.path("a/../a/b.txt")))).path, file);
  const auto slice = must(rig.run(fs.read(rig.actor(), file, 2, 3)));
  EXPECT_EQ(slice.bytes, "cde");
  EXPECT_EQ(slice.version, version);
  EXPECT_EQ(must(rig.run(fs.read(rig.actor(), file, 99, 3))).bytes, "");
}

TEST_P(FsContract, AConditionThatDoesNotHoldChangesNothing) {
  for (const std::size_t size : {1U, 5'000'000U}) {
    const auto first = must(rig.run(fs.write(rig.actor(), file, std::string(size, 'a'), {})));
    must(rig.run(fs.write(rig.actor(), file, std::string(size, 'b'), {.version = first})));
    EXPECT_EQ(rig.run(fs.write(rig.actor(), file, "c", {.version = first})).error().code,
              "FS_STALE_VERSION");
    EXPECT_EQ(rig.run(fs.write(rig.actor(), file, "c", {.absent = true})).error().code,
              "FS_STALE_VERSION");
    EXPECT_EQ(
        rig.run(fs.write(rig.actor(), rig.path("gone"), "c", {.version = first})).error().code,
        "FS_STALE_VERSION");
    EXPECT_EQ(must(rig.run(fs.read(rig.actor(), file, 0, 1))).bytes, "b");
  }
}

TEST_P(FsContract, ASpillGrowsAndCanBeRead) {
  must(rig.run(fs.spill(rig.actor(), "out", "ab")));
  EXPECT_EQ(
      must(rig.run(fs.read(rig.actor(), must(rig.run(fs.spill(rig.actor(), "out", "cd"))), 0, 9)))
          .bytes,
      "abcd");
}

TEST(Seams, SwappingAProviderByPatchLeavesTheToolsAsTheyAre) {
  const auto session_with = [](const char* patch) {
    Rig rig(patch);
    rig.model.responses = {
        reply("", {{"write", R"({"file_path":"f","content":"one"})"},
                   {"edit", R"({"file_path":"f","old_string":"one","new_string":"two"})"},
                   {"read", R"({"file_path":"f"})"}})};
    rig.ask();
    return std::tuple(parse_json(rig.model.bodies.at(0))->at("tools"), results_of(rig.stored()),
                      std::filesystem::exists(rig.path("f")));
  };
  const auto [local_tools, local_results, local_is_on_disk] = session_with("");
  const auto [tools, results, is_on_disk] = session_with(kMemoryFs);
  EXPECT_EQ(tools.as_array().size(), 10);
  EXPECT_EQ(json_text(tools), json_text(local_tools));
  EXPECT_EQ(results, local_results);
  EXPECT_THAT(results.at(2), HasSubstr("1: two"));
  EXPECT_TRUE(local_is_on_disk);
  EXPECT_FALSE(is_on_disk);
}

class SubprocessContract : public ::testing::TestWithParam<const char*> {
 protected:
  Result<Exit> run(std::vector<std::string> argv, InputSource input = {}) {
    return rig.run(rig.service<Subprocess>().run(
        rig.actor(),
        {.argv = std::move(argv),
         .cwd = rig.path(""),
         .environment = {{"GIVEN", "yes"}},
         .input = std::move(input)},
        std::bind_front(&SubprocessContract::collect, this), stop.stop()));
  }

  Task<> collect(Stream stream, std::string_view bytes) {
    (stream == Stream::out ? out : err) += bytes;
    if (err.contains("stop now")) stop.request({.kind = "user"});
    co_return;
  }

  /// How many of the files a to d some process still has a lock on.
  std::ptrdiff_t survivors() const {
    return std::ranges::count_if(std::array{"a", "b", "c", "d"}, [&](const char* name) {
      const auto file = File::open(rig.path(name), O_RDONLY);
      return file && ::flock(file->descriptor(), LOCK_EX | LOCK_NB) != 0;
    });
  }

  Rig rig{GetParam()};
  StopSource stop;
  std::string out;
  std::string err;
};

INSTANTIATE_TEST_SUITE_P(Providers, SubprocessContract, ::testing::Values("", kSandboxed));

TEST_P(SubprocessContract, GivesBothStreamsAndTheExit) {
  EXPECT_EQ(
      must(run({"sh", "-c", "cat; echo $GIVEN $DEEPSEEK_API_KEY; echo bad >&2; exit 3"})).code, 3);
  EXPECT_EQ(out, "yes\n");
  EXPECT_EQ(err, "bad\n");
  EXPECT_EQ(must(run({"sh", "-c", "kill -TERM $$"})).code, 128 + SIGTERM);
}

TEST_P(SubprocessContract, AllOutputArrivesHoweverFastTheExit) {
  must(run({"head", "-c", "1000000", "/dev/zero"}));
  EXPECT_EQ(out.size(), 1'000'000);
}

TEST_P(SubprocessContract, InputArrivesWholeOrIsLeftUnread) {
  const std::string input(3'000'000, 'x');
  must(run({"cat"}, input_of(input)));
  EXPECT_EQ(out, input);
  EXPECT_EQ(must(run({"sh", "-c", "exit 3"}, input_of(input))).code, 3);
}

TEST_P(SubprocessContract, WhatCannotStartIsAnError) {
  EXPECT_THAT(run({"no-such-program"}).error().message, HasSubstr("not on PATH"));
  EXPECT_THAT(run({"echo", std::string(200'000, 'x')}).error().message, HasSubstr("too long"));
  EXPECT_THAT(run({"echo", std::string("a\0b", 3)}).error().message, HasSubstr("NUL"));
}

TEST_P(SubprocessContract, AStopEndsEverythingThatTheProgramStarted) {
  const auto exit = must(run({"bash", "-c", R"(trap '' TERM
      timeout 60 flock a sleep 60 &
      (setsid flock b sleep 60 &)
      env -i setsid /usr/bin/flock c /bin/sleep 60 &
      (env -i /usr/bin/flock d /bin/sleep 60 &)
      for f in a b c d; do while flock -n $f true; do :; done; done
      echo stop now >&2; sleep 60)"}));
  EXPECT_TRUE(exit.stopped);

  EXPECT_EQ(survivors(), 0);
}

TEST_P(SubprocessContract, ABackgroundChildOutlivesItsCommandButNotTheProvider) {
  must(run({"sh", "-c",
            "flock a sh -c 'until [ -e go ]; do sleep 0.01; done; head -c 300000 /dev/zero && "
            "touch wrote; sleep 60' &"}));
  must(run({"sh", "-c", "touch go; until [ -e wrote ]; do sleep 0.01; done"}));
  EXPECT_EQ(survivors(), 1);
  must(rig.run(rig.tree.unload(GetParam() == kSandboxed ? "sandbox" : "subprocess")));
  EXPECT_EQ(survivors(), 0);
}

TEST_P(SubprocessContract, TheShellKeepsTheOrderOfItsStreams) {
  const auto exit = rig.run(rig.service<Shell>().run(
      rig.actor(), "echo a; echo b >&2; echo $PAGER", rig.path(""),
      [this](Stream stream, std::string_view bytes) { return collect(stream, bytes); }, {}));
  EXPECT_EQ(must(exit).code, 0);
  EXPECT_THAT(split(out, '\n'), ElementsAre("a", "b", "cat"));
}

}  // namespace
}  // namespace rein::testing
