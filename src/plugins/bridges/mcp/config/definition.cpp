#include "plugins/bridges/mcp/config/definition.hpp"

#include "base/paths.hpp"
#include "config/document.hpp"
#include "config/trust.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/bridges/mcp/names.hpp"

namespace rein::mcp {
namespace {

namespace fs = std::filesystem;

/// Adds the entries of one file, each like `usual`.
void add_file(const Written& usual, const Result<std::string>& text, Found& found) {
  const auto json =
      text.and_then([&](auto& bytes) { return parse_json_file(usual.source, bytes); });
  if (!json) {
    found.problems.push_back(json.error().message + " None of its MCP servers is used.");
  } else if (const auto* entries = member(*json, kServersKey).if_object()) {
    for (const auto& [name, entry] : *entries) {
      auto& written = found.servers.emplace_back(usual);
      written.name = name;
      written.entry = entry;
    }
  } else if (!json->is_null() && *json != JsonObject()) {
    found.problems.push_back(
        formatted(R"({} names no MCP servers. Write them as {{"mcpServers": {{"NAME": {{…}}}}}}.)",
                  usual.source));
  }
}

bool is_let_out(const Settings& settings, const Written& written) {
  return std::ranges::any_of(settings.unconfined, [&](const std::string& each) {
    const auto folder =
        each.substr(0, each.size() - std::min(each.size(), written.name.size() + 1));
    return each == written.name ||
           (each.ends_with(':' + written.name) && with_home(folder).is_absolute() &&
            real_path(with_home(folder)) == written.project);
  });
}

class Variables {
 public:
  Variables(Services& services, const Definition& definition, const std::string& folder)
      : services_(services),
        definition_(definition),
        folder_(definition.project.empty() ? folder : definition.project) {}

  Result<std::optional<std::string>> operator()(const std::string& name) const {
    if (name == "REIN_PROJECT_DIR" || name == "CLAUDE_PROJECT_DIR" || name == "workspaceFolder")
      return folder_;
    // Asking the store for a variable that is set would make a secret of it, even of HOME.
    auto value = environment_variable(name);
    if (!value) value = services_.credentials.get(name);
    if (!value || !definition_.is_confined || commands_get(name)) return value;
    return fail(kBadConfig, "It asks for {}, and a project's server gets no keys. {}", name,
                definition_.how_to_let_out());
  }

 private:
  bool commands_get(const std::string& name) const {
    auto inherited = own_environment();
    emit(services_.scope, kChildEnvironment, inherited);
    return inherited.contains(name);
  }

  Services& services_;
  const Definition& definition_;
  std::string folder_;
};

Result<Entry> made_ready(Services& services, const Written& written, const Definition& definition,
                         const std::string& folder) {
  const auto& parsed = definition.entry;
  if (!written.is_trusted)
    return fail(kNotTrusted, "To use it, read that file and run: rein trust");
  if (!parsed) return parsed;
  if (parsed->is_disabled) return fail(kDisabled, "Its entry has \"disabled\".");
  auto entry = written.has_variables
                   ? with_variables(*parsed, Variables(services, definition, folder))
                   : parsed;
  if (!entry) return entry;
  if (const auto checked = check_address(*entry); !checked) return fail(checked.error());
  // What a confined server is given, the agent can read anyway, and may have to edit.
  if (!definition.is_confined) {
    for (auto& secret : entry->secrets()) services.credentials.conceal(std::move(secret));
  }
  if (entry->kind != Kind::stdio) return entry;
  entry->command = with_home(trimmed(entry->command));
  const fs::path base = written.project.empty() ? folder : written.project;
  if (!entry->cwd.empty()) {
    entry->cwd = base / with_home(entry->cwd);
  } else {
    entry->cwd = written.project.empty() ? neutral_folder(services.home) : base;
  }
  return entry;
}

}  // namespace

Found find_servers(const Settings& settings, const fs::path& home, const std::string& folder) {
  Found found;
  const auto file = home / kUsersFile;
  if (std::error_code error; fs::exists(file, error))
    add_file({.source = file}, load_text(file), found);
  for (const auto& [name, entry] : settings.servers)
    found.servers.push_back({name, entry, "the settings of the row mcp"});
  const auto projects = find_project_files(kProjectServers, folder, home);
  if (!projects) found.problems.push_back(projects.error().message);
  for (const auto& each : projects.value_or(std::vector<ProjectFile>())) {
    if (!each.problem.empty()) {
      found.problems.push_back(each.problem);
      continue;
    }
    add_file({.source = each.file, .project = each.project, .is_trusted = each.is_trusted},
             each.text, found);
  }
  return found;
}

std::string Definition::how_to_let_out() const {
  return formatted(
      "To give it the user's own rights, they can add this to ~/.rein/rein.patch.yml: - {{id: mcp, "
      "append: {{unconfined: [{}]}}}}",
      json_text(Json(formatted("{}:{}", project, name))));
}

fs::path neutral_folder(const fs::path& home) { return home / "mcp/work"; }

Definition define(Services& services, const Written& written, const std::string& folder) {
  Definition definition{
      .name = written.name,
      .prefix = prefix_for(written.name),
      .source = written.source,
      .project = written.project,
      .is_confined = !written.project.empty() && !is_let_out(services.settings, written),
      .entry = Entry::parse(written.entry)};
  definition.target =
      definition.entry.transform(&Entry::target).value_or("(no command or address)");
  definition.entry = made_ready(services, written, definition, folder);
  return definition;
}

}  // namespace rein::mcp
