#include "plugins/stores/jsonl/plugin.hpp"

#include <algorithm>
#include <cctype>

#include "async/offload.hpp"
#include "base/environment.hpp"
#include "base/utf8.hpp"
#include "plugins/stores/jsonl/log_file.hpp"
#include "seams/credentials.hpp"

namespace rein {
namespace {

using std::filesystem::path;

constexpr std::string_view kLogName = "session.jsonl.zst";
constexpr std::size_t kLongestProjectName = 200;

struct Config {
  std::optional<std::string> root;

  static void describe(Fields<Config>& fields) {
    fields.optional("root", &Config::root,
                    "The folder for sessions. If unset, sessions/ in rein's home.");
  }
};

/// "/srv/my app" gives "srv-my-app". It only helps people find a log: the header has the real path.
std::string project_name(std::string_view cwd) {
  std::string name(tail_of(cwd, kLongestProjectName));
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < 0x80 && !std::isalnum(c) && c != '_'; }, '-');
  name.erase(0, name.find_first_not_of('-'));
  return name.empty() ? "root" : name;
}

Result<path> find_log(const path& root, const std::string& id) {
  std::error_code error;
  for (const auto& project : std::filesystem::directory_iterator(root, error)) {
    auto log = project.path() / id / kLogName;
    if (!id.contains('/') && exists(log, error)) return log;
  }
  return fail("SESSION_NOT_FOUND", "There is no session {} under {}.", id, root.string());
}

class JsonlStore final : public SessionStore {
 public:
  explicit JsonlStore(path root) : root_(std::move(root)) {}

  std::unique_ptr<LogWriter> create(SessionHeader header) override {
    auto log = root_ / project_name(header.cwd) / header.id / kLogName;
    return create_log_file(std::move(log), std::move(header));
  }

  Task<Result<std::unique_ptr<LogReader>>> open(std::string id) override {
    return offload(
        [root = root_, id = std::move(id)] { return find_log(root, id).and_then(open_log_file); });
  }

 private:
  path root_;
};

Result<std::unique_ptr<SessionStore>> apply(Scope& scope, const Config& config) {
  if (config.root) {
    // A relative one would put logs into whichever project rein is started in.
    if (!config.root->starts_with('/')) {
      return bad_setting("root", "must be an absolute path. For ~, write ${env:HOME}.");
    }
    scope.on(kPrivatePaths,
             [root = *config.root](std::vector<std::string>& paths) { paths.push_back(root); });
    return std::make_unique<JsonlStore>(*config.root);
  }
  const auto home = rein_home();
  if (!home) return fail(home.error());
  return std::make_unique<JsonlStore>(*home / "sessions");
}

}  // namespace

Plugin jsonl_store_plugin() { return make_plugin("session-store-jsonl", &apply); }

}  // namespace rein
