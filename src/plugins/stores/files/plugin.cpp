#include "plugins/stores/files/plugin.hpp"

#include "base/environment.hpp"
#include "plugins/stores/files/file_store.hpp"
#include "seams/credentials.hpp"

namespace rein {
namespace {

struct Config {
  std::optional<std::string> root;

  static void describe(Fields<Config>& fields) {
    fields.optional("root", &Config::root,
                    "The folder for sessions. If unset, sessions/ in rein's home.");
  }
};

template <const LogFormat& (*kFormat)()>
Result<std::unique_ptr<SessionStore>> apply(Scope& scope, const Config& config) {
  if (config.root) {
    // A relative one would put logs into whichever project rein is started in.
    if (!config.root->starts_with('/')) {
      return bad_setting("root", "must be an absolute path. For ~, write ${env:HOME}.");
    }
    scope.on(kPrivatePaths,
             [root = *config.root](std::vector<std::string>& paths) { paths.push_back(root); });
    return make_file_store(*config.root, kFormat());
  }
  const auto home = rein_home();
  if (!home) return fail(home.error());
  return make_file_store(*home / "sessions", kFormat());
}

}  // namespace

Plugin jsonl_store_plugin() { return make_plugin("session-store-jsonl", &apply<jsonl_format>); }
Plugin sqlite_store_plugin() { return make_plugin("session-store-sqlite", &apply<sqlite_format>); }

}  // namespace rein
