#include <gmock/gmock.h>

#include "base/text.hpp"
#include "config/compose.hpp"
#include "config/variables.hpp"

namespace rein {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr const char* kBase = R"(- insert:
    - id: store
      name: files
      config:
        limits: {soft: 1, hard: 2}
        list: [a, b]
)";

Result<std::vector<Row>> rows_after(const std::string& patch) {
  return parse_document("p.yml", patch).and_then([](Document document) {
    return compose(std::vector{parse_document("base.yml", kBase).value(), std::move(document)});
  });
}

std::string config_after(const std::string& patch) {
  return json_text(rows_after(patch).value().at(0).config);
}
std::string error_after(const std::string& patch) { return rows_after(patch).error().message; }

TEST(Compose, ConfigReplacesAndMergeMerges) {
  EXPECT_EQ(config_after("- {id: store, config: {x: 1}}"), R"({"x":1})");
  EXPECT_EQ(config_after("- {id: store, merge: {limits: {hard: 3}, list: [c]}}"),
            R"({"limits":{"soft":1,"hard":3},"list":["c"]})");
  EXPECT_EQ(config_after("- {id: store, merge: {limits: null}}"), R"({"list":["a","b"]})");
}

TEST(Compose, AnotherPluginStartsFromItsOwnDefaults) {
  EXPECT_EQ(config_after("- {id: store, name: sqlite}"), "{}");
  EXPECT_THAT(config_after("- {id: store, name: files}"), HasSubstr("soft"));
}

TEST(Compose, EachValueKeepsItsOrigin) {
  const auto row =
      rows_after("# A comment.\n- id: store\n  merge:\n    limits:\n      hard: 3\n").value().at(0);
  EXPECT_EQ(origin_of(row.origins, "name"), "base.yml:3");
  EXPECT_EQ(origin_of(row.origins, "config.limits.soft"), "base.yml:5");
  EXPECT_EQ(origin_of(row.origins, "config.limits.hard"), "p.yml:5");
}

TEST(Compose, AFileIsTheSameHoweverItWasSaved) {
  const std::string patch =
      "- id: store\n  disabled: true\n  config:\n    text: |\n      a\n      b\n";
  for (const auto& variant :
       {patch, replaced(patch, "\n", "\r"), replaced(patch, "\n", "\r\n"), "\xEF\xBB\xBF" + patch,
        "\n\n---\n" + patch + "\n\n", replaced(patch, "true", "True"),
        replaced(patch, "true", "yes"), "[]\n---\n" + patch}) {
    EXPECT_EQ(config_after(variant), R"({"text":"a\nb\n"})") << variant;
    EXPECT_TRUE(rows_after(variant).value().at(0).disabled) << variant;
  }
  EXPECT_EQ(config_after("# Nothing yet.\n"), config_after("[]"));
}

TEST(Compose, AMistakeNamesFileLineAndRow) {
  EXPECT_THAT(error_after("\n- id: stroe\n"),
              AllOf(HasSubstr("p.yml:2"), HasSubstr(R"(Did you mean "store"?)")));
  EXPECT_THAT(
      error_after("- id: store\n  disable: true\n"),
      AllOf(HasSubstr(R"(p.yml:2: row "store")"), HasSubstr(R"(Did you mean "disabled"?)")));
  EXPECT_THAT(error_after("- id: store\n  config: 3\n"), HasSubstr(R"(p.yml:2: row "store")"));
  EXPECT_THAT(error_after("- insert:\n    - id: store\n"),
              AllOf(HasSubstr("p.yml:2"), HasSubstr("base.yml:2")));
  EXPECT_THAT(error_after("- id: store\n  disabled:\n"), HasSubstr("true or false"));
  EXPECT_THAT(error_after("- inserts: []\n"), HasSubstr(R"(Did you mean "insert"?)"));
  EXPECT_THAT(error_after("id: store\n"), HasSubstr(R"(Start each entry with "- ")"));
  EXPECT_THAT(error_after("- id: store\n  id: other\n"),
              AllOf(HasSubstr("p.yml:2"), HasSubstr("twice")));
  EXPECT_THAT(error_after("- id: store\n  disabled: !!js true\n"), HasSubstr("expressions"));
  EXPECT_THAT(error_after("- id: [store\n"), HasSubstr("p.yml:"));
}

TEST(Compose, AliasesThatExpandWithoutEndAreRefused) {
  std::string bomb = "- &a0 [x, x, x, x]\n";
  for (int i = 1; i < 30; ++i)
    bomb += formatted("- &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(error_after(bomb), HasSubstr("too large"));
  EXPECT_THAT(error_after("&a [*a]"), HasSubstr("deeply nested"));
}

TEST(Variables, AreFilledInOnceAndNeverSilentlyEmpty) {
  const auto filled = [](const std::string& text) {
    const auto rows = with_variables(
        rows_after(formatted("- {{id: store, config: {{x: ['{}']}}}}", text)).value(),
        [](const std::string& name) {
          return name == "SET" ? std::optional<std::string>("${env:OTHER}") : std::nullopt;
        });
    return rows ? std::string(text_of(rows->at(0).config.at("x").at(0))) : rows.error().message;
  };
  EXPECT_EQ(filled("a ${env:SET:-no} b"), "a ${env:OTHER} b");
  EXPECT_EQ(filled("${env:UNSET:-http://x}/${env:UNSET:-}"), "http://x/");
  EXPECT_EQ(filled("$${env:SET} ${HOME}"), "${env:SET} ${HOME}");
  EXPECT_THAT(filled("${env:UNSET}"), HasSubstr(R"(p.yml:1: row "store": UNSET is not set)"));
}

}  // namespace
}  // namespace rein
