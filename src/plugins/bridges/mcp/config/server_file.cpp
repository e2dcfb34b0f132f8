#include "plugins/bridges/mcp/config/server_file.hpp"

#include "base/paths.hpp"
#include "base/utf8.hpp"
#include "config/layers.hpp"
#include "config/trust.hpp"
#include "plugins/bridges/mcp/config/definition.hpp"
#include "plugins/bridges/mcp/config/json_splice.hpp"
#include "plugins/bridges/mcp/names.hpp"

namespace rein::mcp {
namespace {

namespace fs = std::filesystem;

Result<> check_change(const std::string& file, const Json& document, const std::string& name,
                      bool adds) {
  const auto* servers = member(document, kServersKey).if_object();
  if (!document.is_object() || (!servers && document.get_object().contains(kServersKey))) {
    return fail(kBadConfig, R"({} must look like {{"mcpServers": {{…}}}}. Nothing was changed.)",
                file);
  }
  std::vector<std::string> names;
  for (const auto& each : servers ? *servers : JsonObject()) names.emplace_back(each.key());
  if (!adds) {
    if (std::ranges::contains(names, name)) return {};
    return fail(kBadConfig, "{} has no server \"{}\". {}", file, name, suggestion(name, names));
  }
  const auto twin = std::ranges::find_if(
      names, [&](const auto& each) { return is_same_prefix(prefix_for(each), prefix_for(name)); });
  if (twin == names.end()) return {};
  return fail(kBadConfig, "{} has a server \"{}\" already. Remove it first, or pick another name.",
              file, *twin);
}

Result<std::string> changed(const std::string& file, const std::string& bytes,
                            const std::string& name, const std::optional<Json>& entry) {
  const auto encoding = encoding_of_yaml(bytes);
  auto document = parse_json_file(file, bytes);
  auto text = document.and_then([&](const Json&) { return encoding.decode(bytes); });
  if (!text) return text;
  if (trimmed(replaced(*text, kByteOrderMark, "")).empty()) {
    *text += "{}\n";
    *document = JsonObject();
  }
  if (const auto checked = check_change(file, *document, name, entry.has_value()); !checked)
    return fail(checked.error());
  auto result = encoding.encode(entry ? with_member(std::move(*text), kServersKey, name, *entry)
                                      : without_member(std::move(*text), kServersKey, name));
  auto& servers = member_to_change(*document, kServersKey);
  member_to_change(servers, name) = entry.value_or(Json());
  if (!entry) servers.get_object().erase(name);
  if (!result || parse_json_file(file, *result).value_or(Json()) == *document) return result;
  return fail(kBadConfig, "{} could not be changed safely, and is as it was. Edit it by hand.",
              file);
}

bool is_trusted(const fs::path& project, const fs::path& home) {
  const auto files = find_project_files(kProjectServers, project, home);
  return files && !files->empty() && files->back().project == project && files->back().is_trusted;
}

}  // namespace

Result<std::string> change_server_file(const fs::path& home, const std::string& project,
                                       const std::string& name, const std::optional<Json>& entry) {
  const auto file = project.empty() ? home / kUsersFile : fs::path(project) / kProjectServers;
  const auto lock = lock_folder(home / "mcp");
  std::error_code error;
  const auto status = fs::status(file, error);
  const bool is_new = status.type() == fs::file_type::not_found;
  const bool keeps_trust = !project.empty() && (is_new || is_trusted(project, home));
  const auto text = (is_new ? "" : load_text(file)).and_then([&](const std::string& bytes) {
    return changed(file, bytes, name, entry);
  });
  if (!text) return text;
  if (const auto saved = save_setting(real_path(file), *text); !saved) return fail(saved.error());
  if (!is_new) {
    fs::permissions(file, status.permissions(), error);
  } else if (!project.empty()) {
    fs::permissions(file, fs::perms::group_read | fs::perms::others_read, fs::perm_options::add,
                    error);
  }
  return (keeps_trust ? trust({project, file, *text}, home) : Result<>()).transform([&] {
    return file.string();
  });
}

}  // namespace rein::mcp
