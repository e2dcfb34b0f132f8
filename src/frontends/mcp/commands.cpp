#include "frontends/mcp/commands.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "io/descriptor.hpp"
#include "seams/mcp.hpp"

namespace rein {
namespace {

constexpr Option kName{"NAME", Takes::one, "", "The server's name"};
constexpr Option kProject{"--project", Takes::none, "",
                          "Use .mcp.json in this folder, and not your own mcp.json"};

std::string project_of(const Invoked& invoked) {
  return invoked.arguments.has(kProject.name) ? invoked.folder : "";
}

/// The value is not repeated in an error, since it may be a key.
Result<JsonObject> pairs_of(const Arguments& arguments, std::string_view flag, char separator) {
  JsonObject pairs;
  for (const std::string_view pair : arguments.all(flag)) {
    const auto at = pair.find(separator);
    if (at == std::string_view::npos)
      return fail(kBadConfig, "{} takes NAME{}VALUE.", flag, separator);
    pairs[trimmed(pair.substr(0, at))] = trimmed(pair.substr(at + 1));
  }
  return pairs;
}

/// The user's own servers do not run in the folder in which they were added.
bool names_a_file_here(const std::vector<std::string>& words) {
  return std::ranges::any_of(words, [](const std::string& word) {
    std::error_code error;
    return !word.starts_with('/') && word.find_first_of("./") != std::string::npos &&
           std::filesystem::exists(word, error);
  });
}

Result<JsonObject> program_entry(const Invoked& invoked, const std::vector<std::string>& words) {
  if (invoked.arguments.has("--header"))
    return fail(kBadConfig, "--header is for an address. A program takes --env.");
  const auto env = pairs_of(invoked.arguments, "--env", '=');
  if (!env) return env;
  JsonObject entry{{"command", words.front()}};
  if (words.size() > 1) entry["args"] = to_json(std::vector(words.begin() + 1, words.end()));
  if (!env->empty()) entry["env"] = *env;
  if (project_of(invoked).empty() && names_a_file_here(words)) entry["cwd"] = invoked.folder;
  return entry;
}

Result<JsonObject> entry_of(const Invoked& invoked) {
  const auto& arguments = invoked.arguments;
  const auto words = arguments.all("TARGET");
  auto type = lowered(arguments.text("--transport"));
  if (type.empty()) type = words.front().contains("://") ? "http" : "stdio";
  if (type == "stdio") return program_entry(invoked, words);
  if (words.size() > 1 || arguments.has("--env"))
    return fail(kBadConfig, "An address takes no arguments and no --env. It takes --header.");
  const auto headers = pairs_of(arguments, "--header", ':');
  if (!headers) return headers;
  JsonObject entry{{"type", type}, {"url", words.front()}};
  if (!headers->empty()) entry["headers"] = *headers;
  return entry;
}

Task<Result<ExitCode>> add(Invoked& invoked) {
  const auto name = invoked.arguments.text(kName.name);
  if (trimmed(name).empty() || name.contains("://"))
    co_return fail(kBadConfig,
                   "Give the server's name first, and then its address or its command.");
  if (!is_utf8(name + joined(invoked.arguments.all("TARGET"), " ")))
    co_return fail(kBadConfig, "The name and the command must be UTF-8, as JSON is.");
  const auto entry = entry_of(invoked);
  if (!entry) co_return fail(entry.error());
  const auto file = co_await invoked.service<McpServers>().add(name, *entry, project_of(invoked));
  if (!file) co_return fail(file.error());
  const auto* note =
      entry->contains("cwd")
          ? " It will run in this folder, outside the sandbox, even if the agent has "
            "changed its files. With --project it would run inside."
          : "";
  co_return done_after(co_await invoked.print(
      formatted("Added {} to {}.{}\n", name, *file, std::string_view(note))));
}

Task<Result<ExitCode>> remove_server(Invoked& invoked) {
  const auto name = invoked.arguments.text(kName.name);
  const auto file = co_await invoked.service<McpServers>().remove(name, project_of(invoked));
  if (!file) co_return fail(file.error());
  co_return done_after(co_await invoked.print(formatted("Removed {} from {}.\n", name, *file)));
}

Task<Result<ExitCode>> list(Invoked& invoked) {
  const bool checks = invoked.arguments.has("--check");
  const auto found =
      co_await invoked.service<McpServers>().list(invoked.folder, checks, invoked.stops.interrupt);
  auto text = found.text();
  if (invoked.wants_json()) {
    text.clear();
    for (const auto& server : found.servers) text += json_text(to_json(server)) + '\n';
    std::ranges::for_each(found.problems, tell);
  }
  if (const auto printed = co_await invoked.print(std::move(text)); !printed)
    co_return fail(printed.error());
  if (!found.problems.empty()) co_return ExitCode::usage;
  const bool has_failure = std::ranges::any_of(found.servers, [](const McpServerState& server) {
    return server.state == "failed" || server.state == "needs login";
  });
  co_return checks&& has_failure ? ExitCode::failed : ExitCode::done;
}

void show_address(const std::string& address) {
  tell(
      formatted("To log in, open this in a browser:\n\n{}\n\nIf the browser is on another machine, "
                "paste the address at which it ends up.",
                address));
}

Task<std::string> read_pasted(Stop stop) {
  co_return stop.requested() ? "" : (co_await read_some(STDIN_FILENO, stop)).value_or("");
}

Task<Result<ExitCode>> log_in(Invoked& invoked) {
  const auto name = invoked.arguments.text(kName.name);
  const auto done = co_await invoked.service<McpServers>().log_in(
      invoked.folder, name, {show_address, read_pasted}, invoked.stops.interrupt);
  co_return done_after(done ? co_await invoked.print(formatted("Logged in to {}.\n", name)) : done);
}

Task<Result<ExitCode>> log_out(Invoked& invoked) {
  const auto name = invoked.arguments.text(kName.name);
  const auto had_login =
      co_await invoked.service<McpServers>().log_out(invoked.folder, name, invoked.stops.interrupt);
  if (!had_login) co_return fail(had_login.error());
  co_return done_after(co_await invoked.print(*had_login ? formatted("Logged out of {}.\n", name)
                                                         : formatted("{} had no login.\n", name)));
}

Subcommand command(const char* name, const char* help, CommandBody body,
                   std::vector<Option> options) {
  return {name, help, std::move(body), Setup::services, {McpServers::kService}, std::move(options)};
}

}  // namespace

Subcommand mcp_add_command() {
  return command(
      "mcp add", "Add a server", &add,
      {kName,
       {"TARGET", Takes::many, "", "Its address, or -- and then its command"},
       {"-e,--env", Takes::many, "NAME=VALUE", "A variable for its command"},
       {"-H,--header", Takes::many, "'NAME: VALUE'", "A header for its address"},
       {"-t,--transport", Takes::one, "TYPE", "stdio, http, or the older sse", "stdio http sse"},
       kProject});
}

Subcommand mcp_list_command() {
  return command(
      "mcp list", "List the servers for this folder", &list,
      {{"--check", Takes::none, "", "Connect to each that runs outside the sandbox"}, kJsonFlag});
}

Subcommand mcp_remove_command() {
  return command("mcp remove", "Remove a server", &remove_server, {kName, kProject});
}

Subcommand mcp_login_command() {
  return command("mcp login", "Log in to a server with OAuth", &log_in, {kName});
}

Subcommand mcp_logout_command() {
  return command("mcp logout", "Forget a server's tokens", &log_out, {kName});
}

}  // namespace rein
