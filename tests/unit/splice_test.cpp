#include "plugins/tools/files/splice.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/text.hpp"

namespace rein {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string after(std::string_view text, std::string_view from, std::string_view to,
                  bool all = false) {
  const auto result = splice(text, {from, to, all});
  return result ? result->text : result.error().message;
}

TEST(Splice, NewLinesTakeTheLineEndOfTheirNeighbour) {
  EXPECT_EQ(after("a\r\nb\nc", "a", "a\nx"), "a\r\nx\r\nb\nc");
  EXPECT_EQ(after("a\r\nb\nc", "b", "b\nx"), "a\r\nb\nx\nc");
  EXPECT_EQ(after("a\r\nb", "b", "b\nx"), "a\r\nb\r\nx");
  EXPECT_EQ(after("a\nb\n", "a\r\nb", "x\r\ny"), "x\ny\n");
  EXPECT_EQ(after("a\r\nb\r\n", "\nb", "\nx\nb"), "a\r\nx\r\nb\r\n");
}

TEST(Splice, LinesThatStayKeepTheirEndsInsideAMatch) {
  EXPECT_EQ(after("a\r\nb\nc\r\nd", "a\nb\nc\nd", "a\nB\nc\nd"), "a\r\nB\nc\r\nd");
  EXPECT_EQ(after("a\r\nb\nc\r\nd", "a\nb\nc\nd", "a\nnew\nb\nc\nd"), "a\r\nnew\r\nb\nc\r\nd");
}

TEST(Splice, AnEditOfLineEndsThemselvesIsLiteral) {
  EXPECT_EQ(after("a\r\nb\r\n", "\r\n", "\n", true), "a\nb\n");
  EXPECT_EQ(after("a\rb\r", "b\r", "c\r"), "a\rc\r");
}

TEST(Splice, SeveralMatchesAreNamedOrAllReplaced) {
  EXPECT_THAT(after("x\ny\nx\n", "x", "z"),
              AllOf(HasSubstr("lines 1, 3"), HasSubstr("replace_all")));
  EXPECT_THAT(after("aaa", "aa", "b"), HasSubstr("more than once"));
  EXPECT_EQ(after("x\r\ny\nx\n", "x", "x\nx", true), "x\r\nx\r\ny\nx\nx\n");
}

TEST(Splice, AMissShowsTheNearestLines) {
  std::string text;
  for (int i = 0; i < 100; ++i)
    text += i == 60 ? "\treturn total / count;\n" : formatted("int value{} = {};\n", i, i);
  EXPECT_THAT(after(text, "    return total/cnt;", "x"),
              AllOf(HasSubstr("61: \treturn total / count;"), Not(HasSubstr("value10 "))));
}

TEST(Splice, NoByteOutsideTheMatchEverChanges) {
  std::mt19937 random(11);
  const auto noise = [&] {
    constexpr std::array kPieces{"a", "b ", "\n", "\r\n", "\xE9", "\xEF\xBB\xBF", "\t", "\rc"};
    std::string text;
    while (random() % 12 != 0) text += kPieces.at(random() % kPieces.size());
    return text;
  };
  const auto lf = [](std::string_view text) { return replaced(text, "\r\n", "\n"); };
  for (int round = 0; round < 3000; ++round) {
    const auto before = noise();
    const auto match = "<" + noise() + ">";
    const auto behind = noise();
    const auto to = "[" + lf(noise()) + "]";
    const auto result = after(formatted("{}{}{}", before, match, behind), lf(match), to);
    ASSERT_TRUE(result.starts_with(before + "[") && result.ends_with("]" + behind)) << round;
    ASSERT_EQ(lf(result), lf(formatted("{}{}{}", before, to, behind))) << round;
  }
}

}  // namespace
}  // namespace rein
