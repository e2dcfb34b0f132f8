#include "plugins/providers/credentials/plugin.hpp"

#include <fnmatch.h>

#include <cerrno>
#include <set>

#include "async/offload.hpp"
#include "base/environment.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "seams/credentials.hpp"
#include "seams/subprocess.hpp"

namespace rein {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFile = 1U << 20U;
/// Anything shorter may be a common word, which redaction would take out everywhere. A variable
/// that is only named like a secret has to be longer than one that is known to be one.
constexpr std::size_t kShortestKnown = 8;
constexpr std::size_t kShortestSuspected = 16;

struct Config {
  std::vector<std::string> hide_env{"*_KEY",      "*API_KEY*", "*APIKEY*",   "TOKEN",   "*_TOKEN",
                                    "*AUTHTOKEN", "*SECRET*",  "*PASSWORD*", "*PASSWD*"};
  std::vector<std::string> pass_env;

  static void describe(Fields<Config>& fields) {
    fields.optional("hideEnv", &Config::hide_env,
                    "Patterns for variables that commands do not get.");
    fields.optional("passEnv", &Config::pass_env, "Patterns for exceptions to hideEnv.");
  }
};

bool fits_any(const std::string& name, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](auto& pattern) {
    return ::fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
  });
}

Result<JsonObject> load(const fs::path& file) {
  const auto text = read_file(file, kLargestFile);
  if (!text && (text.error() == ENOENT || text.error() == ENOTDIR)) return {};
  std::error_code error;
  if (text && (fs::status(file, error).permissions() &
               (fs::perms::group_all | fs::perms::others_all)) != fs::perms::none) {
    return fail(kBadConfig, "Other users can get at {0}. Run: chmod 600 {0}", file.string());
  }
  const auto json = parse_json(text.value_or("")).value_or(Json());
  if (member(json, "version") == 1 && member(json, "values").is_object())
    return member(json, "values").get_object();
  return fail(kBadConfig, "{} cannot be read as credentials. Delete it, and run rein login again.",
              file.string());
}

using Changes = std::map<std::string, std::optional<std::string>>;

/// Returns all that is then stored.
Result<JsonObject> change(const fs::path& file, const Changes& changes) {
  const auto lock = lock_folder(file.parent_path());
  auto values = load(file);
  if (!values || changes.empty()) return values;
  for (const auto& [name, value] : changes) {
    values->erase(name);
    if (value) (*values)[name] = *value;
  }
  const auto written =
      write_private_file(file, json_text(JsonObject{{"version", 1}, {"values", *values}}) + '\n');
  if (written) return values;
  return fail("STORAGE", "{} could not be written: {}.", file.string(),
              errno_text(written.error()));
}

class FileCredentials final : public Credentials {
 public:
  FileCredentials(Scope& scope, Config config, fs::path file, JsonObject stored)
      : config_(std::move(config)), file_(std::move(file)), stored_(std::move(stored)) {
    scope.on(kChildEnvironment, [this](Environment& inherited) {
      const auto known = known_values();
      std::erase_if(inherited, [&](const auto& variable) {
        const auto& [name, value] = variable;
        const bool is_secret = asked_for_.contains(name) ||
                               known.contains(std::string(trimmed(value))) ||
                               fits_any(name, config_.hide_env);
        return is_secret && !fits_any(name, config_.pass_env);
      });
    });
  }

  std::optional<std::string> get(const std::string& name) override {
    if (asked_for_.insert(name).second) secrets_.reset();
    if (auto value = environment_variable(name)) return value;
    const auto* stored = stored_.if_contains(name);
    return stored ? std::optional<std::string>(text_of(*stored)) : std::nullopt;
  }

  void lend(const std::string& name, std::optional<std::string> value) override {
    stored_.erase(name);
    if (value) stored_[name] = *value;
    secrets_.reset();
  }

  Result<> store(const std::string& name, const std::string& value) override {
    return adopt(change(file_, {{name, value}}));
  }

  Task<Result<>> update(Changes changes) override {
    co_return adopt(co_await offload([&] { return change(file_, changes); }));
  }

  void conceal(std::string value) override {
    if (concealed_.insert(std::move(value)).second) secrets_.reset();
  }

  std::vector<std::string> secrets() override {
    if (secrets_) return *secrets_;
    auto values = known_values();
    for (const auto& [name, value] : own_environment()) {
      if (trimmed(value).size() >= kShortestSuspected && !value.starts_with('/') &&
          fits_any(name, config_.hide_env))
        values.emplace(trimmed(value));
    }
    auto& sorted = secrets_.emplace(values.begin(), values.end());
    std::ranges::sort(sorted, std::greater(), &std::string::size);
    return sorted;
  }

 private:
  Result<> adopt(Result<JsonObject> stored) {
    if (!stored) return fail(stored.error());
    stored_ = std::move(*stored);
    secrets_.reset();
    return {};
  }

  std::set<std::string> known_values() const {
    auto values = concealed_;
    for (const auto& entry : stored_) values.emplace(text_of(entry.value()));
    for (const auto& name : asked_for_) values.insert(environment_variable(name).value_or(""));
    std::erase_if(values, [](const std::string& value) { return value.size() < kShortestKnown; });
    return values;
  }

  Config config_;
  fs::path file_;
  JsonObject stored_;
  std::set<std::string> asked_for_;
  std::set<std::string> concealed_;
  std::optional<std::vector<std::string>> secrets_;
};

Result<std::unique_ptr<Credentials>> apply(Scope& scope, Config config) {
  const auto file =
      rein_home().transform([](const fs::path& home) { return home / "credentials.json"; });
  auto stored = file.and_then(load);
  if (!stored) return fail(stored.error());
  return std::make_unique<FileCredentials>(scope, std::move(config), *file, std::move(*stored));
}

}  // namespace

Plugin credentials_plugin() { return make_plugin("credentials", &apply); }

}  // namespace rein
