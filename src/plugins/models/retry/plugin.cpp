#include "plugins/models/retry/plugin.hpp"

#include <algorithm>
#include <cmath>

#include "async/clock.hpp"
#include "base/ids.hpp"
#include "seams/agents.hpp"

namespace rein {
namespace {

using namespace std::chrono_literals;

struct Config {
  int max_retries = 5;
  Duration initial_delay = 500ms;
  Duration max_delay = 10s;
  Duration max_retry_after = 5min;
  std::vector<std::string> codes{"RATE_LIMIT", "SERVER", "TIMEOUT", "TRANSPORT", "EMPTY_RESPONSE"};

  static void describe(Fields<Config>& fields) {
    fields.optional("maxRetries", &Config::max_retries, "Retries for each step.").at_least(0);
    fields.optional("initialDelay", &Config::initial_delay, "The first wait. Each one doubles.");
    fields.optional("maxDelay", &Config::max_delay, "The longest wait of our own choosing.");
    fields.optional("maxRetryAfter", &Config::max_retry_after,
                    "A provider that asks for a longer wait is given up on.");
    fields.optional("codes", &Config::codes, "The failures to retry.");
  }
};

struct RetryStarted : StepId {
  static constexpr std::string_view kType = "llm/retry-started";
  static constexpr bool kIgnorable = true;
  int retry = 0;

  static void describe(Fields<RetryStarted>& fields) {
    describe_in(fields);
    fields.required("retry", &RetryStarted::retry);
  }
};

struct RetryLater {
  Task<Result<Recovery>> operator()(const RequestError& error, Next<Recovery> next) const {
    const auto delay = delay_for(error);
    if (!delay) co_return co_await std::move(next)();
    auto& session = error.agent.session();
    session.append(RetryScheduled{error.id, error.attempts, config.max_retries, delay->count(),
                                  error.failure});
    if (!co_await clock.sleep(*delay, error.stop)) co_return Recovery::give_up;
    session.append(RetryStarted{error.id, error.attempts});
    co_return Recovery::retry;
  }

  std::optional<Duration> delay_for(const RequestError& error) const {
    if (error.attempts > config.max_retries ||
        !std::ranges::contains(config.codes, error.failure.code)) {
      return std::nullopt;
    }
    if (const auto asked = error.failure.retry_after_ms) {
      return Duration(*asked) <= config.max_retry_after ? std::optional(Duration(*asked))
                                                        : std::nullopt;
    }
    // A tenth either way, so that agents that failed together do not come back together.
    const double jitter = 0.9 + (static_cast<double>(random_bits() % 201) / 1000);
    const double doubled =
        std::ldexp(static_cast<double>(config.initial_delay.count()), error.attempts - 1);
    return Duration(
        std::llround(std::min(doubled, static_cast<double>(config.max_delay.count())) * jitter));
  }

  Config config;
  Clock& clock;
};

Result<> apply(Scope& scope, Config config, Clock& clock) {
  scope.on(kRequestError, RetryLater{std::move(config), clock});
  return {};
}

}  // namespace

Plugin retry_plugin() { return make_plugin("retry", &apply); }

}  // namespace rein
