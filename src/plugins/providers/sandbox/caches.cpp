#include "plugins/providers/sandbox/caches.hpp"

#include "base/paths.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

std::string value_or(const Environment& environment, const char* name,
                     const std::string& otherwise) {
  const auto found = environment.find(name);
  return found == environment.end() || found->second.empty() ? otherwise : found->second;
}

/// Links to the settings, the index and the crates that cargo has. It is done only before any
/// command has had the folder, in which it could lay links for us to follow.
void seed_cargo(const fs::path& from, const fs::path& to, bool is_rust_project) {
  std::error_code error;
  if (!fs::exists(from, error) || !fs::create_directory(to, error)) return;
  for (const auto* name : {"config.toml", "config"}) {
    if (fs::exists(from / name, error)) fs::create_symlink(from / name, to / name, error);
  }
  if (!is_rust_project) return;
  fs::create_directory(to / "registry", error);
  for (const auto* name : {"registry/cache", "registry/index"}) {
    for (fs::recursive_directory_iterator at(from / name, error), end; !error && at != end;
         at.increment(error)) {
      const auto copy = to / at->path().lexically_relative(from);
      std::error_code ignored;
      // The index is rewritten when cargo is online, so it is copied.
      if (at->is_directory(ignored))
        fs::create_directories(copy, ignored);
      else if (at->path().extension() == ".crate")
        fs::create_symlink(at->path(), copy, ignored);
      else
        fs::copy_file(at->path(), copy, ignored);
    }
  }
}

}  // namespace

void redirect_caches(Environment& environment, const fs::path& folder, const fs::path& workspace) {
  const fs::path home = value_or(environment, "HOME", "/");
  std::error_code error;
  const bool is_new = !fs::exists(folder, error);
  std::ignore = make_private_folders(folder);
  if (is_new)
    seed_cargo(value_or(environment, "CARGO_HOME", home / ".cargo"), folder / "cargo",
               fs::exists(workspace / "Cargo.toml", error));

  // Tools only read these, which are too large to fetch again.
  const fs::path cache = value_or(environment, "XDG_CACHE_HOME", home / ".cache");
  if (is_new && fs::create_directory(folder / "xdg", error)) {
    for (const auto* name : {"Cypress", "huggingface", "ms-playwright", "puppeteer"}) {
      if (fs::exists(cache / name, error))
        fs::create_symlink(cache / name, folder / "xdg" / name, error);
    }
  }

  const auto modules = value_or(environment, "GOMODCACHE",
                                value_or(environment, "GOPATH", home / "go") + "/pkg/mod") +
                       "/cache/download";
  if (fs::exists(modules, error)) {
    const auto settings = read_file(home / ".config/go/env", 1U << 16U).value_or("");
    std::string usual = "https://proxy.golang.org,direct";
    for (const auto line : split(settings, '\n')) {
      if (line.starts_with("GOPROXY=")) usual = line.substr(line.find('=') + 1);
    }
    environment["GOPROXY"] =
        formatted("file://{},{}", modules, value_or(environment, "GOPROXY", usual));
  }
  for (const auto& [name, path] : Environment{{"CARGO_HOME", "cargo"},
                                              {"CCACHE_DIR", "ccache"},
                                              {"GOCACHE", "go-build"},
                                              {"GOMODCACHE", "go/pkg/mod"},
                                              {"GOPATH", "go"},
                                              {"GRADLE_USER_HOME", "gradle"},
                                              {"npm_config_cache", "npm"},
                                              {"npm_config_store_dir", "pnpm"},
                                              {"PIP_CACHE_DIR", "pip"},
                                              {"UV_CACHE_DIR", "uv"},
                                              {"XDG_CACHE_HOME", "xdg"},
                                              {"YARN_CACHE_FOLDER", "yarn"}}) {
    environment[name] = folder / path;
  }
}

}  // namespace rein
