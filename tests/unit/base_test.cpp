#include <gmock/gmock.h>

#include <random>

#include "base/fields.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

enum class Colour : std::uint8_t { red, green };
constexpr auto names_of(Colour /*unused*/) { return std::array{"red", "green"}; }

struct Part {
  std::string name;
  static void describe(Fields<Part>& fields) {
    fields.required("name", &Part::name, "Its name.").not_empty();
  }
};

struct Order {
  int count = 1;
  bool urgent = false;
  Colour colour = Colour::red;
  std::optional<Duration> wait;
  std::vector<Part> parts;

  static void describe(Fields<Order>& fields) {
    fields.optional("count", &Order::count, "How many.").range(1, 9);
    fields.optional("urgent", &Order::urgent);
    fields.optional("colour", &Order::colour);
    fields.optional("wait", &Order::wait);
    fields.optional("parts", &Order::parts);
  }
};

std::string error_of(std::string_view json) {
  return from_json<Order>(parse_json(json).value()).error().message();
}

TEST(Fields, OneDescriptionReadsWritesAndGivesASchema) {
  const auto json =
      parse_json(R"({"count":3,"colour":"green","wait":"90s","parts":[{"name":"a"}]})").value();
  const auto order = from_json<Order>(json).value();
  EXPECT_EQ(order.count, 3);
  EXPECT_EQ(order.wait, 90s);
  EXPECT_EQ(to_json(order), json);
  EXPECT_EQ(
      json_text(Codec<Part>::schema()),
      R"({"type":"object","properties":{"name":{"type":"string","minLength":1,"description":"Its name."}},"required":["name"]})");
}

TEST(Fields, QuotedValuesNullsAndLetterCaseAreRead) {
  const auto order =
      from_json<Order>(
          parse_json(R"({"count":"4","urgent":"Yes","colour":"GREEN","wait":null})").value())
          .value();
  EXPECT_EQ(json_text(to_json(order)), R"({"count":4,"urgent":true,"colour":"green"})");
}

TEST(Fields, AnErrorNamesTheValueAndWhatIsValid) {
  EXPECT_EQ(error_of(R"({"count":"many"})"),
            R"("count" must be an integer from 1 to 9, not "many". (How many.))");
  EXPECT_THAT(error_of(R"({"count":10})"), HasSubstr("from 1 to 9, not 10"));
  EXPECT_THAT(error_of(R"({"count":1.5})"), HasSubstr("must be an integer"));
  EXPECT_THAT(error_of(R"({"count":4294967297})"), HasSubstr("must be an integer"));
  EXPECT_THAT(error_of(R"({"colour":"gren"})"), HasSubstr(R"(Did you mean "green"?)"));
  EXPECT_THAT(error_of(R"({"cuont":1})"), HasSubstr(R"(Did you mean "count"?)"));
  EXPECT_THAT(error_of(R"({"parts":[{"name":"a"},{}]})"),
              HasSubstr(R"("parts.1.name" is required)"));
  EXPECT_THAT(error_of(R"({"parts":[{"name":""}]})"), HasSubstr("not empty"));
}

TEST(Fields, StoredDataMayHaveKeysThatWeDoNotKnow) {
  EXPECT_EQ(
      from_json<Order>(JsonObject{{"count", 2}, {"later", 1}}, UnknownKeys::ignore).value().count,
      2);
}

TEST(Durations, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("1.5 H"), 90min);
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("60"), 60s);
  for (const auto* bad : {"", "m", "-1s", "1h30", "5 weeks", "1e99s", "nans", "400d"}) {
    EXPECT_EQ(parse_duration(bad), std::nullopt) << bad;
  }
  EXPECT_EQ(duration_text(120s), "2m");
}

TEST(Nearest, FindsSlipsAndNotStrangers) {
  const std::vector<std::string> names{"bash", "glob", "grep", "read", "tool-bash"};
  EXPECT_EQ(nearest("grepp", names), "grep");
  EXPECT_EQ(nearest("Bash", names), "bash");
  EXPECT_EQ(nearest("read_file", names), "read");
  EXPECT_EQ(nearest("tool-bsah", names), "tool-bash");
  EXPECT_EQ(nearest("launch", names), std::nullopt);
}

TEST(Utf8, ABadByteDoesNotTakeItsNeighbourAlong) {
  EXPECT_EQ(valid_utf8("caf\xE9\n"), "caf\uFFFD\n");
  EXPECT_EQ(valid_utf8("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(head_of("a你好", 5), "a你");
  EXPECT_EQ(tail_of("你好a", 5), "好a");
}

TEST(JsonText, AnyBytesGiveTextThatParses) {
  std::mt19937 random(7);
  for (int round = 0; round < 500; ++round) {
    std::string bytes(random() % 80, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random() % 3 == 0 ? random() : 'a');
    EXPECT_EQ(text_of(parse_json(json_text(Json(bytes))).value()), valid_utf8(bytes));
  }
}

}  // namespace
}  // namespace rein
