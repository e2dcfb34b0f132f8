// The providers of `WebSearch`: DeepSeek's search endpoint, and a SearXNG server.
#include <cmath>

#include "async/clock.hpp"
#include "base/environment.hpp"
#include "base/utf8.hpp"
#include "io/http.hpp"
#include "io/url.hpp"
#include "kernel/dispatch.hpp"
#include "plugins/tools/web/plugin.hpp"
#include "seams/credentials.hpp"
#include "seams/limits.hpp"
#include "seams/llm.hpp"
#include "seams/sandbox.hpp"
#include "seams/tool.hpp"
#include "seams/web_search.hpp"

namespace rein {
namespace {

using Hits = std::vector<WebHit>;

constexpr std::string_view kSearchFailed = "SEARCH_FAILED";
constexpr std::size_t kLargestAnswer = 4U << 20U;
constexpr std::size_t kLongestComplaint = 300;
constexpr Duration kLongestRequest = std::chrono::seconds(30);
constexpr Duration kFirstPause{500};
constexpr int kMostAttempts = 3;

struct Answer {
  int status = 0;
  /// Null if it was not JSON.
  Json body;

  bool is_worth_retrying() const { return status == 408 || status == 429 || status >= 500; }
};

/// How an engine is asked: under the agent's network policy, and again if it is busy.
struct Line {
  Task<Result<Answer>> ask(Agent& agent, HttpRequest request, std::string reason, Stop stop) const {
    request.connect = sandbox.connector(agent, std::move(reason));
    request.time_limit = kLongestRequest;
    request.takes_compression = true;
    for (int attempt = 1;; ++attempt) {
      const auto response = co_await http.send(request, stop);
      if (!response)
        co_return fail(response.error().code, "The search engine was not reached. {}",
                       response.error().message);
      const auto body = co_await read_body(**response, kLargestAnswer, stop);
      Answer answer{(*response)->status(), parse_json(body).value_or(Json())};
      if (!answer.is_worth_retrying() || attempt == kMostAttempts ||
          !co_await clock.sleep(kFirstPause * attempt, stop))
        co_return answer;
    }
  }

  Sandbox& sandbox;
  Http& http;
  Clock& clock;
};

/// Both engines answer with a list "results", and differ in two of its keys.
Result<Hits> hits_in(const Answer& answer, const char* snippet_key, const char* date_key) {
  const auto* results = member(answer.body, "results").if_array();
  if (answer.status != 200 || !results) {
    const auto& error = member(answer.body, "error");
    const auto words = text_of(error.is_object() ? member(error, "message") : error);
    return fail(kSearchFailed,
                "The search engine answered with status {} and no list of results. {}",
                answer.status,
                words.empty() ? "The user can check its address in the row web-search."
                              : abridged_by_words(words, kLongestComplaint));
  }
  Hits hits;
  for (const auto& each : *results) {
    const auto text = [&](const char* key) { return std::string(text_of(member(each, key))); };
    hits.emplace_back(text("title"), text("url"), text(snippet_key), text(date_key));
  }
  return hits;
}

std::string without_ending(std::string url, std::string_view ending) {
  while (url.ends_with('/')) url.pop_back();
  if (url.ends_with(ending)) url.resize(url.size() - ending.size());
  return url;
}

struct DeepseekConfig {
  std::optional<std::string> base_url;
  std::string api_key_env = "DEEPSEEK_API_KEY";
  double price = 0.75;

  static void describe(Fields<DeepseekConfig>& fields) {
    fields.optional("baseUrl", &DeepseekConfig::base_url,
                    "In place of DEEPSEEK_BASE_URL, or the usual address.");
    fields.optional("apiKeyEnv", &DeepseekConfig::api_key_env, "The credential to use.")
        .not_empty();
    fields.optional("price", &DeepseekConfig::price, "US dollars for a thousand searches.")
        .range(0, 1000);
  }
};

class DeepseekSearch final : public WebSearch {
 public:
  DeepseekSearch(DeepseekConfig config, Line line, Credentials& credentials)
      : config_(std::move(config)), line_(line), credentials_(credentials) {}

  Task<Result<Hits>> search(Agent& agent, std::string query, std::size_t count,
                            Stop stop) override {
    auto request = request_for(query, count);
    if (!request) co_return fail(request.error());
    if (searches_affordable(agent) < under_way_.use_count())
      co_return fail(kSearchFailed, "The run's budget does not cover another search.");
    const auto place = under_way_;
    const auto answer = co_await line_.ask(
        agent, std::move(*request),
        formatted("web_search is to ask DeepSeek, at ${} for a thousand searches: {}",
                  config_.price, query),
        stop);
    if (!answer) co_return fail(answer.error());
    if (answer->status == 200) {
      agent.session().append(SideUsage{"web-search",
                                       "deepseek/web-search",
                                       {.cost_nano_usd = std::llround(config_.price * 1e6)}});
    }
    co_return hits_in(*answer, "snippet", "date");
  }

 private:
  Result<HttpRequest> request_for(const std::string& query, std::size_t count) const {
    constexpr std::ptrdiff_t kLongestQuery = 128;
    const auto starts_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
    if (std::ranges::count_if(query, starts_character) > kLongestQuery)
      return fail(kInvalidArguments, "The query is over {} characters. Shorten it.", kLongestQuery);
    const auto key = credentials_.get(config_.api_key_env);
    if (!key) {
      return fail(
          kSearchFailed,
          "There is no search engine to ask. The user can store {} with rein login, or name a "
          "SearXNG server in the row web-search.",
          config_.api_key_env);
    }
    const auto base = config_.base_url.value_or(
        environment_variable("DEEPSEEK_BASE_URL").value_or("https://api.deepseek.com"));
    return HttpRequest{
        .url = without_ending(base, "/v1") + "/v1/tools/search",
        .headers = {{"Authorization", "Bearer " + *key}, {"Content-Type", "application/json"}},
        .body = json_text(JsonObject{{"query", query}, {"count", count}})};
  }

  /// A budget counts in tokens, so it is asked about a model whose every token costs one search.
  std::int64_t searches_affordable(Agent& agent) const {
    const ResolvedModel model{.prices = {{.output = config_.price * 1e3}}};
    Allowance allowance{agent, model};
    emit(agent.scope(), kAllowance, allowance);
    return allowance.tokens;
  }

  DeepseekConfig config_;
  Line line_;
  Credentials& credentials_;
  /// Each search that is not yet paid for holds a copy.
  std::shared_ptr<Empty> under_way_ = std::make_shared<Empty>();
};

struct SearxngConfig {
  std::string url;

  static void describe(Fields<SearxngConfig>& fields) {
    fields.required("url", &SearxngConfig::url, "The server, which has to offer the format json.");
  }
};

class SearxngSearch final : public WebSearch {
 public:
  SearxngSearch(const std::string& url, Line line)
      : url_(without_ending(url, "/search") + "/search"), line_(line) {}

  Task<Result<Hits>> search(Agent& agent, std::string query, std::size_t /*count*/,
                            Stop stop) override {
    const auto answer = co_await line_.ask(
        agent,
        {.method = "GET", .url = formatted("{}?format=json&q={}", url_, percent_encoded(query))},
        "web_search is to ask SearXNG: " + query, stop);
    if (!answer) co_return fail(answer.error());
    if (answer->status == 403) {
      co_return fail(
          kSearchFailed,
          "SearXNG refused. The user has to add json to search.formats in its settings.yml.");
    }
    auto hits = hits_in(*answer, "content", "publishedDate");
    const auto* silent = member(answer->body, "unresponsive_engines").if_array();
    if (hits && hits->empty() && silent && !silent->empty()) {
      co_return fail(kSearchFailed,
                     "Nothing was found, and these engines did not answer SearXNG: {}",
                     abridged(json_text(*silent), kLongestComplaint));
    }
    co_return hits;
  }

 private:
  std::string url_;
  Line line_;
};

constexpr std::string_view kNeedsScheme = "must start with https:// or http://.";

Result<std::unique_ptr<WebSearch>> provide_deepseek(Scope& /*scope*/, DeepseekConfig config,
                                                    Sandbox& sandbox, Http& http, Clock& clock,
                                                    Credentials& credentials) {
  if (config.base_url && !is_web_address(*config.base_url))
    return bad_setting("baseUrl", kNeedsScheme);
  return std::make_unique<DeepseekSearch>(std::move(config), Line{sandbox, http, clock},
                                          credentials);
}

Result<std::unique_ptr<WebSearch>> provide_searxng(Scope& /*scope*/, const SearxngConfig& config,
                                                   Sandbox& sandbox, Http& http, Clock& clock) {
  if (!is_web_address(config.url)) return bad_setting("url", kNeedsScheme);
  return std::make_unique<SearxngSearch>(config.url, Line{sandbox, http, clock});
}

}  // namespace

Plugin deepseek_search_plugin() { return make_plugin("web-search-deepseek", &provide_deepseek); }
Plugin searxng_search_plugin() { return make_plugin("web-search-searxng", &provide_searxng); }

}  // namespace rein
