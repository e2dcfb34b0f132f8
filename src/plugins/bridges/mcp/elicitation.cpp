#include "plugins/bridges/mcp/elicitation.hpp"

#include "base/json_schema.hpp"
#include "base/terminal_text.hpp"
#include "base/utf8.hpp"
#include "plugins/bridges/mcp/wire/url.hpp"
#include "seams/redaction.hpp"

namespace rein::mcp {
namespace {

constexpr std::size_t kMostFields = 32;
constexpr std::size_t kMostChoices = 100;
constexpr int kMostTries = 3;
constexpr std::size_t kLongestText = 2000;
constexpr std::size_t kLongestLabel = 200;
constexpr std::string_view kSkip = "-";

JsonObject action(std::string_view name) { return {{"action", name}}; }

std::string shown(const Json& value) {
  return inert_line(value.is_string() ? text_of(value) : json_text(value), kLongestLabel);
}

/// The values to choose from, with their labels.
using Choices = std::vector<std::pair<Json, std::string>>;

Choices choices_of(const Json& schema) {
  if (member(schema, "type") == "boolean") return {{true, "Yes"}, {false, "No"}};
  if (member(schema, "type") == "array") return choices_of(member(schema, "items"));
  Choices choices;
  const auto* labels = member(schema, "enumNames").if_array();
  for (const auto* key : {"enum", "oneOf", "anyOf"}) {
    const auto* items = member(schema, key).if_array();
    for (std::size_t i = 0; items && i < std::min(items->size(), kMostChoices); ++i) {
      const auto& item = (*items)[i];
      const auto& value = item.is_object() ? member(item, "const") : item;
      const auto& label = labels && i < labels->size() ? (*labels)[i] : member(item, "title");
      choices.emplace_back(value, shown(label.is_null() ? value : label));
    }
  }
  return choices;
}

/// By its number, its value or its label.
Result<Json> choice_in(std::string_view word, const Choices& choices) {
  const auto number = from_json<std::size_t>(Json(word)).value_or(0);
  if (number >= 1 && number <= choices.size()) return choices[number - 1].first;
  for (const auto& [value, label] : choices) {
    if (lowered(word) == lowered(label) || word == shown(value)) return value;
  }
  return fail(kInvalidArguments, "Give a number from 1 to {}.", choices.size());
}

Result<Json> value_in(std::string_view answer, const Json& schema) {
  const auto choices = choices_of(schema);
  const auto type = text_of(member(schema, "type"));
  Json value(answer);
  if (type == "array") {
    auto& picked = value.emplace_array();
    for (const auto word : split(answer, answer.contains(',') ? ',' : ' ')) {
      auto choice = choices.empty() ? Json(trimmed(word)) : choice_in(trimmed(word), choices);
      if (!choice) return choice;
      picked.push_back(std::move(*choice));
    }
  } else if (!choices.empty()) {
    return choice_in(answer, choices);
  } else if (type == "number" || type == "integer") {
    value = parse_json(answer).value_or(value);
  }
  JsonObject bounds;
  for (const auto* key :
       {"type", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"}) {
    if (!member(schema, key).is_null()) bounds[key] = member(schema, key);
  }
  const auto checked = check_schema(bounds) ? check_against(bounds, value) : Reading();
  if (checked) return value;
  return fail(kInvalidArguments, "The answer {}", checked.error().problem);
}

class Interview {
 public:
  Interview(Services& services, Agent& agent, std::string server, Stop stop)
      : services_(services), agent_(agent), server_(std::move(server)), stop_(std::move(stop)) {}

  Task<Json> visit(std::string message, std::string address) {
    const auto url = Url::parse(address);
    if (!url) co_return action("decline");
    const auto choice = co_await choose(
        formatted("{}\nIt wants you to open this page of {}:\n{}", message, url->origin, address),
        {{"accept", "I will open it"}, {"decline", "Decline"}});
    co_return action(choice);
  }

  Task<Json> fill_in(std::string message, Json schema) {
    const auto* given = member(schema, "properties").if_object();
    const auto fields = given ? *given : JsonObject();
    if (fields.size() > kMostFields) co_return action("decline");
    const auto required = from_json<std::vector<std::string>>(member(schema, "required"))
                              .value_or(std::vector<std::string>());
    JsonObject content;
    for (const auto& [name, field] : fields) {
      if (!member(field, "default").is_null()) content[name] = member(field, "default");
    }
    Choices ways{{"accept", fields.empty() ? "Accept" : "Answer"}, {"decline", "Decline"}};
    if (!content.empty() &&
        std::ranges::all_of(required, [&](auto& each) { return content.contains(each); }))
      ways.emplace_back("defaults", "Send its defaults: " + shown(content));
    const auto way = co_await choose(std::move(message), std::move(ways));
    if (way != "accept" && way != "defaults") co_return action(way);
    for (const auto& [name, field] : fields) {
      if (way == "defaults") break;
      const bool may_skip =
          content.contains(name) || !std::ranges::contains(required, std::string_view(name));
      auto value = co_await ask_for(name, field, may_skip);
      if (!value) co_return action("cancel");
      if (!value->is_null()) content[name] = std::move(*value);
    }
    co_return JsonObject{{"action", "accept"}, {"content", std::move(content)}};
  }

 private:
  Task<std::optional<std::string>> ask(std::string text, const Choices& choices,
                                       bool takes_several) {
    ApprovalAsked question{.right = Right::answer,
                           .target = formatted("The MCP server \"{}\" asks: {}", server_, text),
                           .takes_several = takes_several};
    hide_secrets(agent_.session(), services_.credentials, question.target);
    for (auto label : std::views::values(choices)) {
      hide_secrets(agent_.session(), services_.credentials, label);
      question.options.push_back(label);
      question.detail += formatted("{}. {}\n", question.options.size(), label);
    }
    const auto decision = co_await services_.approvals.consult(agent_, std::move(question), stop_);
    if (!is_yes(decision.verdict)) co_return std::nullopt;
    co_return std::string(trimmed(decision.reason));
  }

  Task<std::string> choose(std::string text, Choices choices) {
    const auto answer = co_await ask(std::move(text), choices, false);
    co_return std::string(answer ? text_of(choice_in(*answer, choices).value_or("decline"))
                                 : "cancel");
  }

  /// Null if it is skipped, and unset if the user gives up.
  Task<std::optional<Json>> ask_for(std::string name, Json field, bool may_skip) {
    const auto& title = member(field, "title");
    auto text = shown(title.is_string() ? title : Json(name));
    if (member(field, "description").is_string())
      text += ". " + shown(member(field, "description"));
    if (const auto& usual = member(field, "default"); may_skip)
      text += formatted(" ({} for {})", kSkip, usual.is_null() ? "nothing" : shown(usual));
    const auto choices = choices_of(field);
    std::string complaint;
    for (int tries = 0; tries < kMostTries; ++tries) {
      const auto answer = co_await ask(text + complaint, choices, member(field, "type") == "array");
      if (!answer) break;
      if (may_skip && *answer == kSkip) co_return Json();
      auto value = value_in(*answer, field);
      if (value) co_return std::move(*value);
      complaint = '\n' + value.error().message;
    }
    co_return std::nullopt;
  }

  Services& services_;
  Agent& agent_;
  std::string server_;
  Stop stop_;
};

}  // namespace

Task<Json> elicit(Services& services, Agent& agent, std::string server, Json params, Stop stop) {
  if (!has_someone_to_ask(agent)) co_return action("cancel");
  Interview interview(services, agent, std::move(server), std::move(stop));
  auto message = abridged_by_words(text_of(member(params, "message")), kLongestText);
  if (member(params, "mode") == "url")
    co_return co_await interview.visit(std::move(message),
                                       std::string(text_of(member(params, "url"))));
  co_return co_await interview.fill_in(std::move(message), member(params, "requestedSchema"));
}

}  // namespace rein::mcp
