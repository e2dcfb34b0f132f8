#include "plugins/bridges/mcp/roster.hpp"

#include <set>

#include "async/offload.hpp"
#include "plugins/bridges/mcp/names.hpp"
#include "seams/lasting.hpp"
#include "seams/redaction.hpp"

namespace rein::mcp {
namespace {

/// By then the first request is on its way, and servers no longer take the processor from it.
constexpr Duration kStartDelay{30};

bool is_meant_to_run(const Definition& definition) {
  return definition.entry || (definition.entry.error().code != kNotTrusted &&
                              definition.entry.error().code != kDisabled);
}

std::string key_of(const Written& written) { return lowered(prefix_for(written.name)); }

std::vector<Written> those_with(const std::vector<Written>& servers, const auto& part,
                                const std::string& value) {
  return {std::from_range, servers | std::views::filter([&](const Written& each) {
                             return std::invoke(part, each) == value;
                           })};
}

}  // namespace

Roster::Roster(Services& services, std::string folder, Agent* agent)
    : patron_{services, std::move(folder), agent},
      attached_(agent ? lasting<Attached>(*agent) : std::make_shared<Attached>()) {
  if (agent) patron_.tell = std::bind_front(&Roster::tell, this);
}

Task<> Roster::load() {
  if (std::exchange(has_begun_loading_, true)) {
    co_await loaded_.until([this] { return is_loaded_; });
    co_return;
  }
  auto found = co_await read();
  problems_ = std::move(found.problems);
  for (const auto& problem : problems_) tell(problem);
  written_ = found.servers;
  if (!written_.empty()) co_await add(std::move(found.servers));
  is_loaded_ = true;
  loaded_.notify();
}

Task<Found> Roster::read() {
  const auto& services = patron_.services;
  auto outcome = co_await offload([&] {
    return Result<Found>(find_servers(services.settings, services.home, patron_.folder));
  });
  auto found = outcome ? std::move(*outcome) : Found{.problems = {outcome.error().message}};
  found.servers.append_range(attached_->servers);
  co_return found;
}

Task<> Roster::attach(std::vector<Written> servers) {
  attached_->servers.append_range(servers);
  written_.append_range(servers);
  return add(std::move(servers));
}

Task<> Roster::take_up_edits(Refresh& refresh) {
  co_await load();
  const auto found = co_await read();
  const auto told = std::exchange(latest_problems_, found.problems);
  bool has_new_problem = false;
  for (const auto& problem : found.problems) {
    if (std::ranges::contains(problems_, problem)) continue;
    has_new_problem = true;
    if (!std::ranges::contains(told, problem))
      tell("The MCP servers stay as they were. " + problem);
  }
  if (has_new_problem || is_closed_) co_return;
  problems_ = found.problems;
  const auto differs = [&](const auto& part, const std::string& value) {
    return those_with(written_, part, value) != those_with(found.servers, part, value);
  };
  const std::string own = patron_.services.home / kUsersFile;
  if (written_ == found.servers || (differs(&Written::source, own) && !refresh.may_load(own)))
    co_return;

  std::map<std::string, std::string> changed;
  for (const auto* servers : {&std::as_const(written_), &found.servers}) {
    for (const auto& each : *servers) {
      if (differs(key_of, key_of(each))) changed[key_of(each)] = each.name;
    }
  }
  written_ = found.servers;
  TaskGroup closing;
  std::vector<Written> entering;
  for (const auto& [key, name] : changed) {
    if (const auto old = named_.extract(key)) closing.spawn(old.mapped()->server.close());
    entering.append_range(those_with(written_, key_of, key));
    const auto news = formatted("the MCP server {}", name);
    if (!std::ranges::contains(refresh.reloaded, news)) refresh.reloaded.push_back(news);
  }
  co_await closing.drain();
  co_await add(std::move(entering));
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
