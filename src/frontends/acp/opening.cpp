#include "frontends/acp/opening.hpp"

#include <filesystem>

#include "api/method_table.hpp"
#include "base/text.hpp"

namespace rein::acp {
namespace {

std::span<const Json> items_of(const Json& list) {
  return list.is_array() ? std::span<const Json>(list.get_array()) : std::span<const Json>();
}

bool is_folder(const Json& path) {
  std::error_code error;
  return text_of(path).starts_with('/') && std::filesystem::is_directory(text_of(path), error);
}

JsonObject by_name(const Json& pairs) {
  JsonObject object;
  for (const auto& pair : items_of(pairs))
    object[text_of(member(pair, "name"))] = member(pair, "value");
  return object;
}

Result<Json> prompt_rows(const Json& prompt) {
  const auto mode = text_of(member(prompt, "mode"));
  if (mode != "append" && mode != "override")
    return fail(kInvalidParams, R"(The mode of a system prompt is "append" or "override".)");
  std::vector<std::string> texts;
  for (const auto& block : items_of(member(prompt, "content"))) {
    if (member(block, "type") != "text")
      return fail(kInvalidParams, "A system prompt can hold only text.");
    texts.push_back(replaced(text_of(member(block, "text")), "${env:", "$${env:"));
  }
  // A row of its own, so that what the user's settings append stays.
  const JsonObject own{{"id", "client-prompt"},
                       {"name", "prompt-section"},
                       {"config", JsonObject{{"text", joined(texts, "\n\n")}}}};
  const JsonObject in_place{{"id", "system-prompt"},
                            {"merge", JsonObject{{"text", joined(texts, "\n\n")}}}};
  return JsonArray(1, mode == "append" ? JsonObject{{"insert", JsonArray(1, own)}} : in_place);
}

}  // namespace

Result<JsonObject> opening_of(const Json& params) {
  // Here, since a session that is loaded again is closed before the hub would see them.
  if (!is_folder(member(params, "cwd")))
    return fail(kInvalidParams, "cwd must be the absolute path of a folder that exists.");
  const auto& folders = member(params, "additionalDirectories");
  if (!folders.is_null() &&
      (!folders.is_array() || !std::ranges::all_of(folders.get_array(), is_folder)))
    return fail(kInvalidParams,
                "additionalDirectories must be a list of absolute paths of folders that exist.");
  const auto& prompt = member(params, "systemPrompt");
  return (prompt.is_null() ? Json() : prompt_rows(prompt)).transform([&](const Json& rows) {
    return JsonObject{{"cwd", member(params, "cwd")},
                      {"interactive", true},
                      {"options", JsonObject{{"addDir", folders}, {"rows", rows}}}};
  });
}

Result<std::map<std::string, Json>> servers_of(const Json& params) {
  const auto& given = member(params, "mcpServers");
  if (!given.is_null() && !given.is_array())
    return fail(kInvalidParams, "mcpServers must be a list.");
  std::map<std::string, Json> servers;
  for (const auto& server : items_of(given)) {
    if (!member(server, "name").is_string() ||
        (!member(server, "url").is_string() && !member(server, "command").is_string()))
      return fail(kInvalidParams, "Each of mcpServers needs a name, and a command or a url.");
    const auto& args = member(server, "args");
    servers[std::string(text_of(member(server, "name")))] =
        member(server, "url").is_string()
            ? JsonObject{{"type", member(server, "type")},
                         {"url", member(server, "url")},
                         {"headers", by_name(member(server, "headers"))}}
            : JsonObject{{"command", member(server, "command")},
                         {"args", args.is_null() ? JsonArray() : args},
                         {"env", by_name(member(server, "env"))}};
  }
  return servers;
}

}  // namespace rein::acp
