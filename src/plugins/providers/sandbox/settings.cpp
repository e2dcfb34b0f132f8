#include "plugins/providers/sandbox/settings.hpp"

#include "base/environment.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "kernel/plugin.hpp"

namespace rein {
namespace {

Result<PublishedPort> publish(const std::string& entry) {
  const auto outside = from_json<std::uint16_t>(Json(entry.substr(0, entry.find(':'))));
  const auto inside = from_json<std::uint16_t>(Json(entry.substr(entry.find(':') + 1)));
  if (outside.value_or(0) == 0 || inside.value_or(0) == 0) {
    return bad_setting("publish", formatted("takes PORT or OUTSIDE:INSIDE, not \"{}\".", entry));
  }
  PublishedPort port{new_socket(AF_INET), *inside};
  const auto listening = listen_at(port.listener, Address::loopback(*outside));
  if (listening) return port;
  return bad_setting("publish", formatted("cannot have port {}: {}. Choose another, as OUTSIDE:{}.",
                                          *outside, errno_text(listening.error()), *inside));
}

Result<Loan> lend(const std::string& entry, Credentials& credentials) {
  auto loan = Loan::parse(entry);
  if (!loan)
    return bad_setting("credentials",
                       "takes NAME@HOST, and after it any of ,for=30m and ,header=X-Api-Key.");
  if (credentials.get(loan->name)) return std::move(*loan);
  return bad_setting(
      "credentials",
      formatted("names {0}, which is not set. Store it with: rein login {0}", loan->name));
}

}  // namespace

void SandboxConfig::describe(Fields<SandboxConfig>& fields) {
  fields.optional("mode", &SandboxConfig::mode);
  fields.optional("allowPartial", &SandboxConfig::allow_partial, "Go on with weaker confinement.");
  fields.optional("allowNesting", &SandboxConfig::allow_nesting,
                  "Let commands mount. If not, Landlock keeps them from all host sockets.");
  fields.optional("addDirs", &SandboxConfig::add_dirs, "More folders to write to.");
  fields.optional("readOnly", &SandboxConfig::read_only, "Paths in the workspace not to write to.");
  fields.optional("hide", &SandboxConfig::hide, "More paths not to read.");
  fields.optional("allowNet", &SandboxConfig::allow_net, "Hosts to reach.");
  fields.optional("publish", &SandboxConfig::publish, "Ports inside to reach from this machine.");
  fields.optional("credentials", &SandboxConfig::credentials, "Tokens for the proxy to add.");
  fields.optional("keepServices", &SandboxConfig::keep_services,
                  "Leave processes running at the end.");
  fields.optional("caps", &SandboxConfig::caps);
  fields.optional("optionalFor", &SandboxConfig::optional_for,
                  "Scripted providers that may do without it.");
}

Result<SandboxSettings> check_settings(SandboxConfig config, Credentials& credentials) {
  auto home = rein_home();
  if (!home) return fail(home.error());
  SandboxSettings settings{std::move(config)};
  settings.home = real_path(*home);
  for (auto& folder : settings.add_dirs) {
    std::error_code error;
    folder = real_path(std::filesystem::absolute(with_home(folder), error));
    if (!std::filesystem::is_directory(folder, error))
      return bad_setting("addDirs",
                         formatted("names {}, which is not a folder. Make it first.", folder));
  }
  for (const auto& entry : settings.allow_net) {
    const auto patterns = host_patterns(entry);
    if (patterns.empty()) {
      return bad_setting(
          "allowNet",
          formatted("takes HOST, HOST:PORT, *.DOMAIN, localhost:PORT or registries, not \"{}\".",
                    entry));
    }
    settings.hosts.append_range(patterns);
  }
  for (const auto& entry : settings.credentials) {
    auto loan = lend(entry, credentials);
    if (!loan) return fail(loan.error());
    settings.loans.push_back(std::move(*loan));
  }
  // With no sandbox, a server has the port itself.
  if (settings.mode == SandboxMode::full_access) return settings;
  for (const auto& entry : settings.publish) {
    auto port = publish(entry);
    if (!port) return fail(port.error());
    settings.ports.push_back(std::move(*port));
  }
  return settings;
}

}  // namespace rein
