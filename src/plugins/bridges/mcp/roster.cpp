#include "plugins/bridges/mcp/roster.hpp"

#include <set>

#include "async/offload.hpp"
#include "seams/redaction.hpp"

namespace rein::mcp {
namespace {

/// By then the first request is on its way, and servers no longer take the processor from it.
constexpr Duration kStartDelay{30};

bool is_meant_to_run(const Definition& definition) {
  return definition.entry || (definition.entry.error().code != kNotTrusted &&
                              definition.entry.error().code != kDisabled);
}

}  // namespace

Roster::Roster(Services& services, std::string folder, Agent* agent)
    : patron_{services, std::move(folder), agent} {
  if (agent) patron_.tell = std::bind_front(&Roster::tell, this);
}

Task<> Roster::load() {
  if (std::exchange(has_begun_loading_, true)) {
    co_await loaded_.until([this] { return is_loaded_; });
    co_return;
  }
  const auto& services = patron_.services;
  auto found = co_await offload([&] {
    return Result<Found>(find_servers(services.settings, services.home, patron_.folder));
  });
  problems_ = found ? found->problems : std::vector{found.error().message};
  for (const auto& problem : problems_) tell(problem);
  if (found && !found->servers.empty()) co_await add(std::move(found->servers));
  is_loaded_ = true;
  loaded_.notify();
}

Task<> Roster::add(std::vector<Written> servers) {
  std::vector<Definition> definitions;
  std::set<std::string> untrusted;
  for (const auto& written : servers) {
    definitions.push_back(define(patron_.services, written, patron_.folder));
    if (!written.is_trusted && untrusted.insert(written.source).second) {
      tell(formatted("The MCP servers in {} are not used. To use them, read it and run: rein trust",
                     written.source));
    }
  }
  std::vector<std::optional<Catalog>> kept(definitions.size());
  std::ignore = co_await offload([&] {
    for (std::size_t i = 0; i < kept.size(); ++i) {
      if (definitions[i].entry)
        kept[i] = load_catalog(catalog_file(patron_.services.home, definitions[i]));
    }
    return Result<>();
  });
  for (std::size_t i = 0; i < kept.size() && !is_closed_; ++i) {
    const auto& definition = definitions[i];
    auto& place = named_[lowered(definition.prefix)];
    if (place && !servers[i].is_trusted) continue;
    if (!definition.entry && is_meant_to_run(definition)) {
      tell(formatted("The MCP server \"{}\" in {} is not used. {}", definition.name,
                     definition.source, definition.entry.error().message));
    }
    place = &members_.emplace_back(patron_, definition, std::move(kept[i]));
  }
}

Task<> Roster::close() {
  is_closed_ = true;
  TaskGroup closing;
  for (auto& member : members_) closing.spawn(member.server.close());
  co_await closing.drain();
}

std::vector<Server*> Roster::servers() {
  std::vector<Server*> all;
  for (auto* member : std::views::values(named_)) all.push_back(&member->server);
  return all;
}

std::vector<ToolGroup*> Roster::groups() {
  std::vector<ToolGroup*> all;
  for (auto* member : std::views::values(named_)) {
    if (is_meant_to_run(member->server.definition())) all.push_back(&member->tools);
  }
  return all;
}

Result<Server*> Roster::find(std::string_view name) {
  std::vector<std::string> names;
  for (auto* server : servers()) {
    if (lowered(server->definition().name) == lowered(name)) return server;
    names.push_back(server->definition().name);
  }
  return fail(kBadConfig, "There is no MCP server \"{}\". {}", name, suggestion(name, names));
}

McpReport Roster::report() {
  McpReport report{.problems = problems_};
  for (const auto* server : servers()) report.servers.push_back(server->state());
  for (const auto& secret : patron_.services.credentials.secrets()) {
    for (auto& each : report.servers) {
      each.target = replaced(each.target, secret, kSecretMark);
      each.problem = replaced(each.problem, secret, kSecretMark);
    }
  }
  return report;
}

void Roster::keep_fresh(bool is_step) {
  has_stepped_ = has_stepped_ || is_step;
  for (auto& text : std::exchange(untold_, {})) tell(std::move(text));
  for (auto* server : servers()) {
    if (has_stepped_ || !server->needs_sandbox()) server->keep_fresh(kStartDelay);
  }
}

/// A session with no turn is not stored, and a notice would make it so.
void Roster::tell(std::string text) {
  if (!patron_.agent || is_closed_) return;
  if (!has_stepped_) {
    untold_.push_back(std::move(text));
    return;
  }
  auto& session = patron_.agent->session();
  hide_secrets(session, patron_.services.credentials, text);
  session.append(UserNotice{std::move(text)});
}

}  // namespace rein::mcp
