#include "seams/foreign_tool.hpp"

#include "base/json_schema.hpp"
#include "base/utf8.hpp"
#include "seams/approvals.hpp"
#include "seams/sandbox.hpp"
#include "seams/structured.hpp"

namespace rein {

Result<> check_plain_name(std::string_view noun, std::string_view name) {
  constexpr std::size_t kLongest = 64;
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-'; };
  if (name.size() <= kLongest && std::ranges::all_of(name, is_plain)) return {};
  return fail(kBadConfig, "The {} \"{}\" needs a name of at most {} letters, digits, _ and -.",
              noun, abridged(name, 2 * kLongest), kLongest);
}

Result<> ToolEntry::check() const {
  if (const auto usable = check_answer_schema(parameters); !usable)
    return fail(kBadConfig, "The schema of the tool \"{}\" {}", name, usable.error().message);
  return check_plain_name("tool", name);
}

void ToolEntry::describe(Fields<ToolEntry>& fields) {
  constexpr std::int64_t kDay = 86'400'000;
  fields.required("name", &ToolEntry::name).not_empty();
  fields.required("description", &ToolEntry::description);
  fields.optional("parameters", &ToolEntry::parameters, "A JSON Schema for an object.");
  fields.optional("returns", &ToolEntry::returns, "One for its value in code mode.");
  fields.optional("readOnly", &ToolEntry::is_read_only,
                  "It may overlap with others, and run in plan mode.");
  fields.optional("listed", &ToolEntry::is_listed,
                  "The model is told only its name until it looks it up.");
  fields.optional("timeoutMs", &ToolEntry::timeout_ms).range(1, kDay);
}

void ToolAnswer::describe(Fields<ToolAnswer>& fields) {
  fields.optional("content", &ToolAnswer::content,
                  "What the model reads. By default, the value as JSON.");
  fields.optional("value", &ToolAnswer::value, "What a program in code mode gets.");
}

ForeignTool::ForeignTool(ToolEntry entry, Body body)
    : Tool(ToolSchema::of(entry.name, entry.description, entry.parameters),
           entry.is_read_only ? ToolMode::parallel : ToolMode::exclusive, Effect::anything,
           entry.is_listed ? Exposure::listed : Exposure::sent),
      entry_(std::move(entry)),
      body_(std::move(body)) {}

Reading ForeignTool::check(const Json& arguments) const {
  return check_against(entry_.parameters, arguments);
}

Task<Result<ToolOutput>> ForeignTool::run(ToolCall& call) const {
  if (!entry_.is_read_only && may_only_read(call.agent))
    co_return fail(kDenied, "You can only read for now, and {} may change things.", call.name);
  const auto json = co_await body_(call);
  if (!json) co_return fail(json.error());
  auto answer = json->is_null() ? ToolAnswer{} : from_json<ToolAnswer>(*json);
  if (!answer)
    co_return fail("BAD_ANSWER", "The tool has run, but in its answer, {}",
                   answer.error().message());
  if (answer->content.empty() && !answer->value.is_null())
    answer->content =
        answer->value.is_string() ? std::string(text_of(answer->value)) : json_text(answer->value);
  // A program gets what the declaration has promised it.
  if (entry_.returns.is_null()) answer->value = answer->content.empty() ? Json("") : Json();
  co_return ToolOutput{.content = answer->content.empty() ? "Done." : std::move(answer->content),
                       .value = std::move(answer->value)};
}

}  // namespace rein
