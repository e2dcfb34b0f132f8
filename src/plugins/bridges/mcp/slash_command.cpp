#include "plugins/bridges/mcp/slash_command.hpp"

#include <cctype>

#include "base/terminal_text.hpp"
#include "plugins/bridges/mcp/content.hpp"

namespace rein::mcp {
namespace {

constexpr std::size_t kLongestHint = 100;

/// "SERVER:PROMPT", as one word.
std::string word_for(const Server& server, const Json& prompt) {
  const auto word = formatted("{}:{}", server.definition().name, text_of(member(prompt, "name")));
  return replaced(inert_line(word, 2 * kLongestHint), " ", "_");
}

JsonArray parameters_of(const Json& prompt) {
  const auto* given = member(prompt, "arguments").if_array();
  return given ? *given : JsonArray();
}

std::string usage_of(const Json& prompt) {
  std::string usage;
  for (const auto& each : parameters_of(prompt)) {
    const auto name = text_of(member(each, "name"));
    usage += member(each, "required") == true ? formatted(" {}", name) : formatted(" [{}]", name);
  }
  return inert_line(trimmed(usage), 2 * kLongestHint);
}

/// Takes the first word, in which double quotes keep spaces.
std::string take_word(std::string_view& text) {
  std::string word;
  for (bool is_quoted = false; !text.empty(); text.remove_prefix(1)) {
    if (!is_quoted && std::isspace(static_cast<unsigned char>(text.front()))) break;
    if (text.front() == '"') {
      is_quoted = !is_quoted;
    } else {
      word += text.front();
    }
  }
  text = trimmed(text);
  return word;
}

/// By position, or as NAME=VALUE. The last that is missing takes all the rest.
Result<JsonObject> arguments_in(std::string_view text, const Json& prompt) {
  std::vector<std::string> missing;
  for (const auto& each : parameters_of(prompt))
    missing.emplace_back(text_of(member(each, "name")));
  JsonObject arguments;
  while (!text.empty() && !missing.empty()) {
    const auto named =
        std::ranges::find_if(missing, [&](auto& name) { return text.starts_with(name + '='); });
    const auto next = named == missing.end() ? missing.begin() : named;
    if (named != missing.end()) text.remove_prefix(named->size() + 1);
    const bool takes_rest = missing.size() == 1 && !text.starts_with('"');
    arguments[*next] = takes_rest ? std::string(std::exchange(text, "")) : take_word(text);
    missing.erase(next);
  }
  const bool lacks_some = std::ranges::any_of(parameters_of(prompt), [&](const Json& each) {
    return member(each, "required") == true && !arguments.contains(text_of(member(each, "name")));
  });
  if (text.empty() && !lacks_some) return arguments;
  const auto usage = usage_of(prompt);
  return fail(kBadConfig, "That prompt takes {}.", usage.empty() ? "no arguments" : usage);
}

/// The whole becomes one message of the user's, so other roles are named in it.
std::string text_of_messages(const Json& messages) {
  std::vector<std::string> parts;
  for (const auto& message : messages.is_array() ? messages.get_array() : JsonArray()) {
    const auto* role = member(message, "role") == "assistant" ? "Assistant: " : "";
    parts.push_back(role + text_of_block(member(message, "content")));
  }
  return joined(parts, "\n\n");
}

std::map<std::string, std::string> prompts_of(Roster& roster) {
  std::map<std::string, std::string> all;
  for (const auto* server : roster.servers()) {
    if (!server->catalog()) continue;
    for (const auto& prompt : server->catalog()->prompts) {
      const auto hint = inert_line(text_of(member(prompt, "description")), kLongestHint);
      all[word_for(*server, prompt)] = trimmed(formatted("{} {}", usage_of(prompt), hint));
    }
  }
  return all;
}

Task<Result<CommandOutput>> use_prompt(Services& services, Roster& roster, CommandCall call) {
  std::string_view rest = call.arguments;
  const auto word = take_word(rest);
  for (auto* server : roster.servers()) {
    if (!lowered(word).starts_with(lowered(word_for(*server, nullptr)))) continue;
    if (const auto ready = co_await server->ready(call.stop); !ready) co_return fail(ready.error());
    const auto catalog = server->catalog();
    const auto prompt = std::ranges::find(catalog->prompts, lowered(word), [&](auto& each) {
      return lowered(word_for(*server, each));
    });
    if (prompt == catalog->prompts.end()) continue;
    const auto arguments = arguments_in(rest, *prompt);
    if (!arguments) co_return fail(arguments.error());
    auto result = co_await server->request(
        {"prompts/get", {{"name", member(*prompt, "name")}, {"arguments", *arguments}}}, true,
        nullptr, call.stop);
    if (!result) co_return fail(result.error());
    hide_secrets_in(*result, call.agent.session(), services.credentials);
    auto text = text_of_messages(member(*result, "messages"));
    if (trimmed(text).empty()) co_return CommandOutput{"The server's prompt is empty."};
    co_return CommandOutput{.prompt = std::move(text)};
  }
  co_return fail(kBadConfig, "There is no prompt \"{}\". {}", word,
                 suggestion(word, {std::from_range, std::views::keys(prompts_of(roster))}));
}

Task<Result<CommandOutput>> run(Services& services, Roster* roster, CommandCall call) {
  if (!roster) co_return fail(kBadConfig, "This session is closing.");
  co_await roster->load();
  std::string_view rest = call.arguments;
  if (lowered(take_word(rest)) == "restart") {
    const auto server = roster->find(rest);
    if (!server) co_return fail(server.error());
    std::ignore = co_await (*server)->restart(call.stop);
  } else if (!call.arguments.empty()) {
    co_return co_await use_prompt(services, *roster, std::move(call));
  }
  auto text = roster->report().text();
  for (const auto& [word, hint] : prompts_of(*roster))
    text += formatted("/mcp {} {}\n", word, hint);
  co_return CommandOutput{std::move(text)};
}

}  // namespace

SlashCommand mcp_command(Services& services, const std::function<Roster*(Agent&)>& roster_of) {
  return {.usage = "[restart SERVER | SERVER:PROMPT [ARGUMENTS]]",
          .description = "Show the MCP servers, restart one, or use a prompt of one",
          .run =
              [&services, roster_of](CommandCall call) {
                auto* roster = roster_of(call.agent);
                return run(services, roster, std::move(call));
              },
          .offers =
              [roster_of](Agent& agent) {
                auto* roster = roster_of(agent);
                return roster ? prompts_of(*roster) : std::map<std::string, std::string>();
              }};
}

}  // namespace rein::mcp
