#include "plugins/providers/sandbox/confine/secrets.hpp"

#include <pwd.h>
#include <unistd.h>

#include <set>

#include "base/environment.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

constexpr std::string_view kUnderHome =
    // Keys and passwords.
    ".ssh .gnupg .pki .password-store .netrc .authinfo .authinfo.gpg .Xauthority .1password "
    ".vault-token "
    ".local/share/keyrings .local/share/kwalletd "
    // Clouds and clusters.
    ".aws .azure .kube .oci .docker .colima .lima .minikube .terraform.d .terraformrc .pulumi .fly "
    ".boto .s3cfg .gsutil "
    ".local/share/containers "
    // Git hosts and registries.
    ".git-credentials .git-credential-cache .cache/git .npmrc .yarnrc .yarnrc.yml .pypirc "
    ".pip/pip.conf .cargo/credentials "
    ".cargo/credentials.toml .gem/credentials .bundle/config .m2/settings.xml "
    ".m2/settings-security.xml "
    ".gradle/gradle.properties .nuget/NuGet .composer/auth.json .condarc .cache/huggingface/token "
    ".cache/huggingface/stored_tokens .huggingface "
    // Databases, and histories, into which secrets get pasted.
    ".pgpass .my.cnf .bash_history .zsh_history .psql_history .mysql_history .python_history "
    ".local/share/fish "
    // Browsers and mail, also as snaps and flatpaks.
    ".mozilla .thunderbird .cache/mozilla .cache/google-chrome .cache/chromium .var/app snap "
    // Agents.
    ".rein .dsh .codex .claude .claude.json .gemini .pi .local/share/opencode";

constexpr std::string_view kUnderConfig =
    "gh hub glab-cli git/credentials gcloud doctl rclone helm containers op sops pip/pip.conf "
    "pypoetry/auth.toml "
    "composer/auth.json github-copilot 1Password Bitwarden keepassxc google-chrome "
    "google-chrome-beta chromium "
    "BraveSoftware microsoft-edge vivaldi opera mozilla Code Slack discord";

constexpr std::string_view kSystem =
    "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private "
    "/etc/kubernetes /etc/rancher /var/lib/docker /mnt/wsl /mnt/wslg";

constexpr std::string_view kNamedByVariables =
    "SSH_AUTH_SOCK GNUPGHOME XDG_RUNTIME_DIR XAUTHORITY DOCKER_CONFIG KUBECONFIG NETRC "
    "AWS_SHARED_CREDENTIALS_FILE "
    "AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR "
    "GH_CONFIG_DIR "
    "NPM_CONFIG_USERCONFIG";

}  // namespace

std::vector<std::string> home_folders() {
  std::set<std::string> homes;
  if (const auto home = environment_variable("HOME")) homes.insert(real_path(*home));
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  if (::getpwuid_r(::geteuid(), &entry, buffer.data(), buffer.size(), &found) == 0 && found)
    homes.insert(real_path(found->pw_dir));
  return {homes.begin(), homes.end()};
}

std::vector<std::string> secret_paths(const std::vector<std::string>& homes,
                                      const std::vector<std::string>& more) {
  std::set<std::string> paths;
  const auto add = [&](const std::filesystem::path& folder, std::string_view names,
                       char separator = ' ') {
    for (const auto name : split(names, separator)) {
      const auto path = folder / name;
      if (!path.is_absolute() || !path.has_filename()) continue;
      paths.insert(std::filesystem::path(real_path(path.parent_path())) / path.filename());
      paths.insert(real_path(path));
    }
  };
  for (const std::filesystem::path home : homes) {
    add(home, kUnderHome);
    add(home / ".config", kUnderConfig);
  }
  add(environment_variable("XDG_CONFIG_HOME").value_or(""), kUnderConfig);
  add(environment_variable("CARGO_HOME").value_or(""), "credentials credentials.toml");
  add("", kSystem);
  for (const auto name : split(kNamedByVariables, ' '))
    add("", environment_variable(std::string(name)).value_or(""), ':');
  for (const auto& path : more) add("", path, '\0');
  // A history that was switched off is often a link to it.
  paths.erase("/dev/null");
  return {paths.begin(), paths.end()};
}

std::set<std::string> bound_paths() {
  std::set<std::string> paths;
  const auto table = read_file("/proc/net/unix", 64U << 20U).value_or("");
  for (const auto line : split(table, '\n')) {
    if (const auto start = line.find(" /"); start != std::string_view::npos)
      paths.emplace(line.substr(start + 1));
  }
  return paths;
}

std::vector<std::string> host_sockets() {
  std::set<std::string> paths;
  for (const auto& path : bound_paths()) paths.insert(real_path(path));
  std::erase_if(paths, [](const std::string& path) {
    std::error_code error;
    return !std::filesystem::is_socket(path, error);
  });
  return {paths.begin(), paths.end()};
}

}  // namespace rein
