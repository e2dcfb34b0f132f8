#include "plugins/models/deepseek/plugin.hpp"

#include <array>
#include <cctype>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "plugins/models/deepseek/exchange.hpp"
#include "plugins/models/deepseek/request_body.hpp"
#include "seams/credentials.hpp"
#include "seams/llm.hpp"

namespace rein {
namespace {

constexpr std::array kEfforts{"none", "off", "low", "medium", "high", "xhigh", "max"};

struct Config {
  std::optional<std::string> base_url;
  std::string api_key_env = "DEEPSEEK_API_KEY";
  std::string default_model = "deepseek-flash";
  std::int64_t context_window = 1'048'576;
  std::int64_t max_tokens = 131'072;
  Duration idle_timeout = std::chrono::minutes(5);

  static void describe(Fields<Config>& fields) {
    fields.optional("baseUrl", &Config::base_url,
                    "If unset, DEEPSEEK_BASE_URL, or else DeepSeek's own.");
    fields.optional("apiKeyEnv", &Config::api_key_env, "The name of the variable with the key.");
    fields.optional("defaultModel", &Config::default_model, "The model if none is named.");
    fields.optional("contextWindow", &Config::context_window, "In tokens.").at_least(1);
    fields.optional("maxTokens", &Config::max_tokens, "The longest reply.").at_least(1);
    fields.optional("idleTimeout", &Config::idle_timeout, "The longest silence from the provider.");
  }
};

class DeepSeekAdapter final : public Adapter {
 public:
  DeepSeekAdapter(Config config, std::string url, Http& http, Credentials& credentials)
      : config_(std::move(config)), url_(std::move(url)), http_(http), credentials_(credentials) {}

  Result<std::string> default_model() const override {
    return key().transform([this](const std::string&) { return config_.default_model; });
  }

  Result<ResolvedModel> resolve(CallConfig config) const override {
    if (const auto found = key(); !found) return fail(found.error());
    config.effort = config.effort.empty() ? "high" : lowered(config.effort);
    if (!std::ranges::contains(kEfforts, config.effort)) {
      return fail(kBadConfig, "DeepSeek has no effort \"{}\". {}", config.effort,
                  suggestion(config.effort, {kEfforts.begin(), kEfforts.end()}));
    }
    if (config.effort == "off") config.effort = "none";
    if (!config.max_tokens) config.max_tokens = config_.max_tokens;
    return ResolvedModel{std::move(config), config_.context_window};
  }

  std::string body_of(const Request& request) const override { return request_body(request); }

  Task<Finish> stream(const Request& request, const ChunkSink& sink, Stop stop) override {
    const auto secret = key();
    if (!secret) co_return Finish::failed(Failure::of(secret.error()));
    HttpRequest post{.url = url_,
                     .headers = {{"Authorization", "Bearer " + *secret},
                                 {"Content-Type", "application/json"},
                                 {"Accept", "text/event-stream"}},
                     .body = body_of(request)};
    auto finish =
        co_await exchange(http_, std::move(post), config_.idle_timeout, sink, std::move(stop));
    if (auto& failure = finish.failure) {
      // A server may quote the request back, and failures are logged.
      if (secret->size() >= kShortestKey)
        failure->message = replaced(failure->message, *secret, "[key]");
      if (failure->code == "AUTH") failure->message += formatted(" Check {}.", config_.api_key_env);
    }
    co_return finish;
  }

 private:
  /// Anything shorter is a placeholder for a server that wants no key, and may be a common word.
  static constexpr std::size_t kShortestKey = 8;

  Result<std::string> key() const {
    if (auto value = credentials_.get(config_.api_key_env)) return std::move(*value);
    return fail(kBadConfig, "To use DeepSeek, set {} to your API key, or run rein login.",
                config_.api_key_env);
  }

  Config config_;
  std::string url_;
  Http& http_;
  Credentials& credentials_;
};

Result<std::string> endpoint(const Config& config) {
  auto url = config.base_url.value_or(
      environment_variable("DEEPSEEK_BASE_URL").value_or("https://api.deepseek.com"));
  while (url.ends_with('/')) url.pop_back();
  // Without a scheme, libcurl would choose plain HTTP and send the key in the clear.
  if (lowered(url).starts_with("https://") || lowered(url).starts_with("http://"))
    return url + "/chat/completions";
  return bad_setting("baseUrl", "(or DEEPSEEK_BASE_URL) must start with https:// or http://.");
}

Result<> apply(Scope& scope, Config config, Llm& llm, Http& http, Credentials& credentials) {
  auto url = endpoint(config);
  if (!url) return fail(url.error());
  if (!std::ranges::all_of(config.api_key_env,
                           [](unsigned char c) { return std::isalnum(c) || c == '_'; })) {
    return bad_setting("apiKeyEnv", "must be the name of a variable, and not the key itself.");
  }
  credentials.get(config.api_key_env);  // From now on, it counts as a secret.
  return llm.add(
      scope, "deepseek",
      std::make_unique<DeepSeekAdapter>(std::move(config), std::move(*url), http, credentials));
}

}  // namespace

Plugin deepseek_plugin() { return make_plugin("llm-deepseek", &apply); }

}  // namespace rein
